"""What only a scheduler shows: requests, waiting, cancelling and outages."""

import re
from pathlib import Path

import pytest
import yaml
from fsl_sub.calls import names_in, request_of, script, text, write
from harness import run, wait_until

QUEUES = {
    "slurm": {"minutes": "short", "hours": "short", "days": "long", "none": "short", "gpu": "gpu"},
    "sge": {
        "minutes": "veryshort.q",
        "hours": "short.q",
        "days": "long.q",
        "none": "long.q",
        "gpu": "cuda.q",
    },
}


def test_queues_are_chosen_with_no_site_file(cluster):
    cluster.program("train_gpu", "true")
    queues = QUEUES[cluster.backend]
    cases = {
        "true": ("none", 0),
        "-T 5 true": ("minutes", 0),
        "-T 100 true": ("hours", 0),
        "-T 2000 true": ("days", 0),
        "-q long.q true": ("days", 0),
        "-q verylong.q true": ("days", 0),
        f"-T 2000 -q {queues['hours']} true": ("hours", 0),
        "-q cuda.q true": ("gpu", 1),
        "-c cuda true": ("gpu", 1),
        "train_gpu": ("gpu", 1),
    }
    asked = {line: cluster.asked(line) for line in cases}
    assert {line: (job["queue"], job["gpus"]) for line, job in asked.items()} == {
        line: (queues[kind], gpus) for line, (kind, gpus) in cases.items()
    }
    assert cluster.asked("-s nosuch,3 true")["cpus"] == 3
    assert run("fsl_sub", "--has_coprocessor", "cuda").stdout == "Yes\n"


def test_slurm_is_detected_and_its_short_default_time_escaped(own_cluster, slurm, monkeypatch):
    own_cluster("slurm", admin="yes")
    run("scontrol", "update", "PartitionName=short", "DefaultTime=1")
    monkeypatch.delenv("WF_BACKEND")
    monkeypatch.delenv("SGE_ROOT")
    assert [slurm.asked(line)["time"] for line in ("true", "-T 1 true")] == ["04:00:00"] * 2
    monkeypatch.setenv("FSLSUB_NOTIMELIMIT", "yes")
    assert slurm.asked("true")["time"] == "00:01:00"


def test_a_toolkit_is_loaded_as_a_module(slurm, monkeypatch):
    slurm.configure("coproc_opts: {cuda: {uses_modules: true, module_parent: CUDA}}")
    monkeypatch.setenv("BASH_FUNC_module%%", '() { export LOADED="$*"; }')
    job = slurm("-c cuda --coprocessor_toolkit 12.4 printenv LOADED")
    slurm.wait(job)
    assert text(f"printenv.o{job}") == "load CUDA/12.4\n"


def test_what_can_never_run_is_refused_at_once(cluster):
    assert "allows 7d" in cluster.refusal("-T 20000 true")
    assert "can never run here" in cluster.refusal("-c cuda --coprocessor_multi 3 true")
    assert "can never run here" in cluster.refusal("-s 100 true")
    assert "there is no queue 'nosuch'" in cluster.refusal("-q nosuch true")
    assert "no coprocessor 'phi'" in cluster.refusal("-c phi true")
    assert "resource" in cluster.refusal("-r nosuch=1 true")
    assert "1000G can never run here" in cluster.refusal("-R 1000 true")
    assert names_in(".") == []


def test_options_reach_slurm(slurm, monkeypatch):
    assert slurm.asked("-R 8 true")["memory"] == "8G"
    assert slurm.asked("-R 4096 true")["memory"] == "4G"
    assert slurm.asked("-T 5 true")["time"] == "04:00:00"
    assert "MaxTRES" in slurm.refusal("--extra=--qos=tight -s 9 true")
    assert "'name' is not a job id" in slurm.refusal("-j name true")
    assert "MailUser" not in slurm.asked("-m as -M a@example.org true")["all"]
    slurm.configure("method_opts: {slurm: {mail_support: true, set_time_limit: true}}")
    monkeypatch.setenv("FSLSUB_EXTRA_A", "--qos=run2 --time-min=1")
    monkeypatch.setenv("FSLSUB_MEMORY_REQUIRED", "2G")
    fields = slurm.asked(
        "-T 5 -p -10 -m as -M a@example.org --project lab --not_requeueable -q long@n2 true"
    )["all"]
    expected = {"QOS": "run2", "Nice": "10", "MailUser": "a@example.org", "Account": "lab", "Requeue": "0"}
    expected |= {"ReqNodeList": "n2", "MinMemoryNode": "2G", "TimeMin": "00:01:00"}
    assert {key: fields[key] for key in expected} == expected
    assert slurm.asked("-T 5 true")["time"] == "00:05:00"
    monkeypatch.setenv("FSLSUB_OVERRIDE_QUEUE", "express")
    assert slurm.asked("-q long true")["queue"] == "express"


def test_rules_supply_what_a_call_leaves_out(slurm):
    slurm.program("bedpostx_single_slice.sh", "true")
    write("slices", "bedpostx_single_slice.sh subject 0\n")
    ours = slurm.asked("-N bedpostx -t slices")
    assert (ours["queue"], ours["time"], ours["memory"]) == ("long", "1-00:00:00", "2G")
    assert slurm.asked("-N bedpostx -q long -t slices")["time"] == "7-00:00:00"
    assert slurm.asked("-N bedpostx --extra=--mem-per-cpu=1G -t slices")["memory"] is None
    listed = "{name: [bedpostx], program: [bedpostx_single_slice.sh], time: 1d, memory: 2G}"
    assert listed in run("fsl_sub", "--show_config").stdout
    slurm.configure("wf: {rules: [{name: bedpostx, time: 20m, queue: express, cpus: 2}]}")
    sites = slurm.asked("-N bedpostx -t slices")
    assert (sites["queue"], sites["time"], sites["memory"], sites["cpus"]) == ("express", "00:20:00", "2G", 2)


def test_only_memory_that_we_chose_is_raised(slurm):
    slurm.configure("wf: {rules: [{name: hungry, memory: 150M}]}")
    hungry = ["/usr/bin/python3", "-c", "import time; held = b'x' * 200_000_000; time.sleep(4)"]
    chosen, given = slurm("-N hungry", *hungry), slurm("-N hungry -R 150M", *hungry)
    slurm.wait(chosen)
    slurm.wait(given, expect="Failed")
    assert text(f"hungry.e{chosen}") == ""
    assert "memory" in text(f"hungry.e{given}")


def test_only_time_that_we_chose_is_raised(sge):
    sge.configure("method_opts: {sge: {set_time_limit: true}}\nwf: {rules: [{name: slow, time: 3s}]}")
    slow = "echo once >> $0; if [ $(wc -l < $0) = 1 ]; then echo partial >&2; sleep 60; fi"
    chosen, given = sge("-N slow bash -c", slow, "chosen"), sge("-N slow -T 3s bash -c", slow, "given")
    sge.wait(chosen)
    sge.wait(given, expect="Failed")
    assert (text("chosen"), text(f"slow.e{chosen}"), text("given")) == ("once\n" * 2, "", "once\n")


def test_a_scripts_own_directives_apply(cluster):
    script("job", "#SBATCH -p express\n#$ -q veryshort.q\ntrue")
    job = cluster(f"-j {cluster.closed_gate()} -F job")
    assert (
        request_of(cluster.backend, job)["queue"]
        == {"slurm": "express", "sge": "veryshort.q"}[cluster.backend]
    )


def test_a_hold_waits_for_a_job_of_the_schedulers_own(cluster):
    first = cluster(f"-j {cluster.closed_gate()} step a opened")
    second = cluster(f"-j {first} step b a")
    assert cluster.states(second) == ["Held"]
    assert cluster.states(cluster.gate) == ["Held"]
    write("opened", "")
    cluster.open_gate()
    cluster.wait(first, second)


def test_deleting_a_job_releases_those_that_wait_for_it(cluster):
    doomed = cluster(f"-j {cluster.closed_gate()} step doomed")
    after = cluster(f"-j {doomed} step after")
    assert run("fsl_sub", "--delete_job", doomed).stderr == ""
    cluster.wait(after)
    assert cluster.states(doomed) == ["Failed"] and not Path("doomed").exists()
    last = cluster(f"-j {cluster.gate} true")
    run("fsl_sub", "--delete_job", cluster.gate)
    cluster.wait(last)


def test_strict_holds_cancel_dependants_visibly(cluster, monkeypatch):
    monkeypatch.setenv("FSLSUB_STRICTDEPS", "1")
    good, bad = cluster("true"), cluster("false")
    child = cluster(f"-j {good},{bad} step child")
    grandchild = cluster(f"-j {child} step grandchild")
    cluster.wait(cluster(f"-j {good} true"))
    cluster.wait(child, grandchild, cluster(f"-j {bad} step late"), expect="Failed")
    assert not {"child", "grandchild", "late"} & set(names_in("."))
    assert bad in run("fsl_sub_report", child).stdout


def test_a_parent_that_slurm_has_forgotten_holds_nothing_up(own_cluster, slurm, monkeypatch):
    own_cluster("slurm", accounting="no", min_job_age=2)
    parent = slurm("false")
    slurm.wait(parent, expect="Failed")
    wait_until(lambda: run("scontrol", "show", "job", parent, status=None).returncode != 0, timeout=120)
    slurm.wait(slurm(f"-j {parent} true"))
    monkeypatch.setenv("FSLSUB_STRICTDEPS", "1")
    slurm.wait(slurm(f"-j {parent} step strict"), expect="Failed")


def test_an_array_beyond_the_schedulers_limit_has_one_id(own_cluster, cluster):
    own_cluster(
        cluster.backend,
        **{"slurm": {"accounting": "no", "max_array": 5}, "sge": {"max_array": 4}}[cluster.backend],
    )
    write("tasks", 'show "${!FSLSUB_ARRAYTASKID_VAR}" | tee -a all\n' * 10)
    array = cluster("-l logs -t tasks")
    cluster.wait(cluster(f"-j {array} cp all seen"), array)
    assert [text(f"logs/tasks.o{array}.{n}") for n in range(1, 11)] == [f"<{n}>" for n in range(1, 11)]
    assert text("seen").count("<") == 10


def test_nested_calls_submit_when_allowed(cluster):
    cluster.program("pipeline", "fsl_sub -N here true; FSLSUB_NESTED=1 fsl_sub -N there true")
    outer = cluster("pipeline")
    cluster.wait(outer)
    here, there = text(f"pipeline.o{outer}").split()
    cluster.wait(there)
    assert int(there) < 100_000_000 <= int(here)
    assert Path(f"there.o{there}").exists()
    # A hold on the id of a local run is met.
    cluster.wait(cluster(f"-j {here} true"))


def test_a_call_inside_a_job_of_the_users_own_runs_in_place(cluster):
    script("job", "fsl_sub step inner > id 2> errors && ls inner > done")
    submit = {"slurm": "sbatch -o /dev/null job", "sge": "qsub -V -cwd -o /dev/null -e /dev/null job"}
    run(*submit[cluster.backend].split())
    wait_until(Path("done").exists)
    assert int(text("id")) >= 100_000_000 and text("errors") == ""


def test_the_environment_can_stay_behind(cluster, monkeypatch):
    cluster.configure(f"export_vars: [A]\nmethod_opts: {{{cluster.backend}: {{copy_environment: false}}}}")
    for name in "ABC":
        monkeypatch.setenv(name, name.lower())
    job = cluster("-N job --export B", 'echo "$A,$B,$C,$OMP_NUM_THREADS"')
    cluster.wait(job)
    assert text(f"job.o{job}") == "a,b,,1\n"


def test_the_starter_file_describes_the_cluster(cluster, monkeypatch):
    starter = run("fsl_sub_config", cluster.backend).stdout
    queues = QUEUES[cluster.backend]
    assert yaml.safe_load(starter)["queues"][queues["hours"]]["time"] == 240
    cluster.configure(starter)
    monkeypatch.delenv("WF_BACKEND")
    assert run("fsl_sub", "--show_config").stdout.startswith(f"method: {cluster.backend}\n")
    assert cluster.asked("-T 100 true")["queue"] == queues["hours"]
    assert cluster.asked("-c cuda true")["queue"] == queues["gpu"]


@pytest.mark.parametrize("chosen_by", ["file", "detection"])
def test_a_scheduler_that_is_down_is_an_error(own_cluster, cluster, monkeypatch, chosen_by):
    is_slurm = cluster.backend == "slurm"
    daemons = own_cluster(cluster.backend, **({"accounting": "no", "message_timeout": 2} if is_slurm else {}))
    if chosen_by == "file":
        cluster.configure(f"method: {cluster.backend}")
        cluster.asked("true")  # what is known of the cluster is then cached
    monkeypatch.delenv("WF_BACKEND")
    if is_slurm:
        monkeypatch.delenv("SGE_ROOT")
    else:
        monkeypatch.setenv("WF_BACKEND", "sge")  # where both are installed, Slurm is found first
    daemons.stop("slurmctld" if is_slurm else "qmaster")
    assert re.search("controller|qmaster", cluster.refusal("touch ran"))
    assert run("fsl_sub", "--has_queues").stdout == "Yes\n"
    assert not Path("ran").exists()
