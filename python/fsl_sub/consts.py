"""The states of a task in a report."""

QUEUED, RUNNING, FINISHED, FAILED, HELD, REQUEUED, RESTARTED, SUSPENDED, STARTING = range(9)
REPORTING = [
    "Queued",
    "Running",
    "Finished",
    "Failed",
    "Held",
    "Requeued",
    "Restarted",
    "Suspended",
    "Starting",
]
RAMUNITS = "G"
