"""The Python interface of FSL's fsl_sub, served by Fascicle's programs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TypedDict, Union

from . import config, consts, exceptions
from ._programs import run
from .exceptions import BadConfiguration, BadSubmission, UnknownJobId

__all__ = [
    "BadConfiguration",
    "BadSubmission",
    "config",
    "consts",
    "delete_job",
    "exceptions",
    "report",
    "submit",
]

Word = Union[str, "os.PathLike[str]"]
JobIds = Union[int, str, Iterable["JobIds"], None]


class TaskReport(TypedDict):
    status: int  # one of consts
    start_time: datetime | None
    end_time: datetime | None
    exit_status: int | None
    maxmemory: int | None  # MB


class Report(TypedDict):
    id: int
    name: str
    sub_time: datetime | None
    tasks: dict[int, TaskReport]


def _id_list(ids: JobIds) -> str:
    if ids is None:
        return ""
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        return str(ids)
    return ",".join(_id_list(each) for each in ids)


def _listed(values: str | Sequence[str] | None) -> Sequence[str]:
    return [values] if isinstance(values, str) else values or []


def submit(
    command: Word | Sequence[Word],
    name: str | None = None,
    threads: int | None = None,
    queue: str | None = None,
    jobhold: JobIds = None,
    array_task: bool = False,
    array_hold: JobIds = None,
    array_limit: int | None = None,
    array_specifier: str | int | None = None,
    parallel_env: str | None = None,
    jobram: float | str | None = None,
    jobtime: float | str | None = None,
    resources: str | Sequence[str] | None = None,
    ramsplit: bool = True,
    priority: int | None = None,
    validate_command: bool = True,
    mail_on: str | None = None,
    mailto: str | None = None,
    logdir: Word | None = None,
    coprocessor: str | None = None,
    coprocessor_toolkit: str | None = None,
    coprocessor_class: str | None = None,
    coprocessor_class_strict: bool = False,
    coprocessor_multi: int | str = "1",
    usescript: bool = False,
    architecture: str | Sequence[str] | None = None,
    requeueable: bool = True,
    as_tuple: bool = False,
    project: str | None = None,
    export_vars: Sequence[str] | None = None,
    keep_jobscript: bool = False,
    extra_args: Sequence[str] | None = None,
) -> int | tuple[int]:
    """Submits a job and returns its id. With no cluster, runs it first.

    A list is the command's words, and a string is a line for the shell. With `array_task` the command is a
    task file, unless `array_specifier` gives a range. The rest are as the options of the fsl_sub program.
    """
    words = [str(word) for word in ([command] if isinstance(command, (str, os.PathLike)) else command)]
    has_task_file = array_task and array_specifier is None and bool(words)
    values = {
        "name": name,
        "queue": queue,
        "jobhold": _id_list(jobhold),
        "array_task": words.pop(0) if has_task_file else None,
        "array_native": array_specifier,
        "array_hold": _id_list(array_hold),
        "array_limit": array_limit,
        "parallelenv": f"{parallel_env or ''},{threads}" if threads else None,
        "jobram": jobram,
        "jobtime": jobtime,
        "priority": priority,
        "mailoptions": mail_on,
        "mailto": mailto,
        "logdir": logdir,
        "coprocessor": coprocessor,
        "coprocessor_toolkit": coprocessor_toolkit,
        "coprocessor_class": coprocessor_class,
        "coprocessor_multi": coprocessor_multi,
        "project": project,
    }
    lists = {"resource": resources, "arch": architecture, "export": export_vars, "extra": extra_args}
    flags = {
        "noramsplit": not ramsplit,
        "novalidation": not validate_command,
        "coprocessor_class_strict": coprocessor_class_strict,
        "usescript": usescript,
        "not_requeueable": not requeueable,
        "keep_jobscript": keep_jobscript,
    }
    options = [f"--{option}={value}" for option, value in values.items() if value not in (None, "")]
    options += [f"--{option}={value}" for option, given in lists.items() for value in _listed(given)]
    options += [f"--{option}" for option, is_set in flags.items() if is_set]
    done = run("fsl_sub", *options, "--", *words)
    if done.returncode != 0:
        config.has_queues()  # raises BadConfiguration, if that is the cause
        raise BadSubmission(done.stderr.strip())
    # Where the site turns log files off, the job's own output comes first.
    job = int(done.stdout.split()[-1])
    return (job,) if as_tuple else job


def _time(text: str) -> datetime | None:
    return datetime.strptime(text, "%d/%m/%Y %H:%M:%S") if text else None


def _number(text: str) -> int | None:
    return int(text) if text else None


def report(job_id: int | str, subjob_id: int | None = None) -> Report:
    """The state of a job's tasks, by their numbers. A plain job has task 1."""
    only = [] if subjob_id is None else [f"--subjob_id={subjob_id}"]
    done = run("fsl_sub_report", "--parseable", *only, "--", str(job_id))
    if done.returncode != 0:
        config.has_queues()  # raises BadConfiguration, if that is the cause
        raise UnknownJobId(done.stderr.strip())
    heading, *lines = done.stdout.rstrip("\n").split("\n")
    fields = heading.split("|")
    rows = [dict(zip(fields, line.split("|", len(fields) - 1))) for line in lines]
    tasks = {
        int(row["task"]): TaskReport(
            status=consts.REPORTING.index(row["state"]),
            start_time=_time(row["start_time"]),
            end_time=_time(row["end_time"]),
            exit_status=_number(row["exit_status"]),
            maxmemory=_number(row["maxmemory"]),
        )
        for row in rows
    }
    return Report(
        id=int(rows[0]["id"]), name=rows[0]["name"], sub_time=_time(rows[0]["sub_time"]), tasks=tasks
    )


def delete_job(job_id: int | str) -> tuple[str, int]:
    """Cancels a job. Returns any complaint, and an exit status."""
    done = run("fsl_sub", f"--delete_job={job_id}")
    return done.stderr.strip(), done.returncode
