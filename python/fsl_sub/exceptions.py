"""The errors that callers catch, under upstream's names."""


class BadSubmission(Exception):
    """The job was refused or, with no cluster, failed."""


class BadConfiguration(Exception):
    """The site file has a mistake."""


class UnknownJobId(Exception):
    """There is no record of the job."""
