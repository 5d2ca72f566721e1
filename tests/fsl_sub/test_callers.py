"""The calls that FSL's scripts and other tools really make, with stand-ins for their programs."""

import re
from pathlib import Path

from fsl_sub.calls import names_in, script, text, write
from harness import run, wait_until


def site_queue(calls):
    return {"local": "any.q", "slurm": "short", "sge": "short.q"}[calls.backend]


def assert_no_errors(folder):
    logs = list(Path(folder).glob("*.e*"))
    assert logs and all(log.stat().st_size == 0 for log in logs)


def test_bedpostx(anywhere):
    write("slices", "".join(f"step slice{n} split && show --nf=3\n" for n in range(3)))
    pre = anywhere("-T 60 -m as -N bpx_preproc -l logs step split")
    fit = anywhere(f"-j {pre} -l logs -M user@example.org -N bedpostx -t slices")
    post = anywhere(f"-j {fit} -T 60 -m as -N bpx_postproc -l logs step merged slice0 slice1 slice2")
    anywhere.wait(pre, fit, post)
    assert_no_errors("logs")
    stems = [f"bpx_preproc.?{pre}", f"bpx_postproc.?{post}", *(f"bedpostx.?{fit}.{n}" for n in (1, 2, 3))]
    assert names_in("logs") == sorted(stem.replace("?", kind) for stem in stems for kind in "oe")


def test_bedpostx_gpu(anywhere):
    where = 'echo "${SLURM_JOB_PARTITION:-${QUEUE:-here}}"'
    for name in ("split_parts_gpu", "xfibres_gpu", "bedpostx_postproc_gpu.sh"):
        anywhere.program(name, f'{where}; show "$@"')
    write("parts", "xfibres_gpu --data=part0 0\n")
    pre = anywhere("-T 40 -l logs -N bedpostx_preproc_gpu split_parts_gpu data NULL 0 4")
    named = anywhere(f"-q cuda.q -l logs -N bedpostx_gpu -j {pre} -t parts")
    unnamed = anywhere(f"-l logs -N bedpostx_gpu -j {pre} -t parts")
    post = anywhere(
        f"-T 120 -j {unnamed} -N bedpostx_postproc_gpu -l logs bedpostx_postproc_gpu.sh --nf=3 -b b -r r"
    )
    anywhere.wait(pre, named, unnamed, post)
    cpu, gpu = {"local": ("here", "here"), "slurm": ("short", "gpu"), "sge": ("short.q", "cuda.q")}[
        anywhere.backend
    ]
    assert text(f"logs/bedpostx_preproc_gpu.o{pre}") == f"{cpu}\n<data><NULL><0><4>"
    assert {text(f"logs/bedpostx_gpu.o{job}.1") for job in (named, unnamed)} == {f"{gpu}\n<--data=part0><0>"}
    assert text(f"logs/bedpostx_postproc_gpu.o{post}") == f"{cpu}\n<--nf=3><-b><b><-r><r>"


def test_feat(anywhere):
    # Its first job replaces the placeholders of a later one, with fewer lines than were counted.
    write(".flame", "dummy\n" * 3)
    wait = "" if anywhere.is_local else "until [ -e go ]; do sleep 0.1; done; "
    anywhere.program("prepare", wait + r"rm .flame; printf 'step z1\nstep z2\n' > .flame")
    init = anywhere("-T 10 -l logs -N feat0_init prepare design.fsf -D out -I 1 -init")
    film = anywhere(f"-T 1 -l logs -N feat3_film -j {init} show design.fsf -D out -I 1 -stats")
    flame = anywhere(f"-T 60 -l logs -N feat3b_flame -j {init} -t ./.flame")
    stop = anywhere(f"-T 1 -l logs -N feat5_stop -j {init},{film},{flame} step stopped z1 z2")
    write("go", "")
    anywhere.wait(init, film, flame, stop)
    assert text(f"logs/feat3_film.o{film}") == "<design.fsf><-D><out><-I><1><-stats>"
    assert_no_errors("logs")


def test_feat_gm_prepare_and_dual_regression_keep_their_scripts_among_the_logs(anywhere):
    script("logs/drB", "step mask first")
    write("logs/drC", "step a mask ; step b a ; show c\n")
    write("logs/featseg2", "step seg first\n")
    first = anywhere("-T 10 -N drA -l logs step first")
    mask = anywhere(f"-j {first} -T 5 -N drB -l logs logs/drB")
    stages = anywhere(f"-j {mask} -T 30 -N drC -l logs -t logs/drC")
    segment = anywhere(f"-T 10 -N featseg2 -l ./logs -j {first} -t ./logs/featseg2")
    anywhere.wait(mask, stages, segment)
    assert Path("b").exists() and Path("seg").exists()


def test_randomise_parallel(anywhere):
    write("out.generate", "".join(f"SEED={n}; sleep 0 ; step part$SEED; show --seed=$SEED\n" for n in (1, 2)))
    script("out.defragment", "step whole part1 part2")
    parts = anywhere("-T 30 -N out.generate -l ./out_logs/ -t ./out.generate")
    merge = anywhere(f"-j {parts} -T 20 -l ./out_logs/ -N out.defragment ./out.defragment")
    anywhere.wait(parts, merge)
    assert text(f"out_logs/out.generate.o{parts}.2") == "<--seed=2>"


def test_tbss_and_fslvbm(anywhere):
    write(".commands", "show a b -e -FA\n")
    write("segment", "show -R 0.3 a ; step grey\n")
    write("register", 'step warp grey; show -opt "--config=a b"\n')
    script("average", "step mean warp")
    script("smooth", "step smooth.out mean")
    tbss = anywhere("-l tbss_logs -T 60 -N tbss_2_reg -t .commands")
    segment = anywhere("-T 30 -N fslvbm2a -t ./segment")
    register = anywhere(f"-j {segment} -T 30 -N fslvbm2d -t ./register")
    average = anywhere(f"-j {register} -T 15 -N fslvbm2c ./average")
    smooth = anywhere(f"-T 15 -N fslvbm3b -j {average} ./smooth")
    anywhere.wait(tbss, segment, register, average, smooth)
    assert text(f"tbss_logs/tbss_2_reg.o{tbss}.1") == "<a><b><-e><-FA>"
    assert text(f"fslvbm2d.o{register}.1") == "<-opt><--config=a b>"


def test_run_first_all_fsl_anat_and_mrtrix(anywhere):
    write("segment", "step out-L_first matrix ; step out-L_corr\n")
    write("clean", "rm out-*_first* out-*_corr*\n")
    register = anywhere("-l logs -T 15 step matrix")
    segment = anywhere(f"-l logs -T 60 -N first -j {register} -t segment")
    whole_output = anywhere(f"-l logs -T 5 -N clean_up -j {segment} -t clean") + "\n"
    anat = anywhere("-T 1 -j", whole_output, "show", "a", "b")
    flag = anywhere(f"-j {whole_output} -T 1 touch flag")
    anywhere.wait(segment, whole_output.strip(), anat, flag)
    assert Path(f"logs/step.o{register}").exists()
    assert not list(Path().glob("out-*"))
    assert {"flag", f"touch.o{flag}", f"touch.e{flag}"} <= set(names_in("."))


def test_possumx(anywhere):
    write("parts", "step part0; show --nproc=1 --procid=0\n")
    script("post", '#$ -S /bin/sh\n#$ -V\n#$ -N p_possum\n#$ -m ae\nstep sum part0; show "$@"')
    simulate = anywhere("-T 20 -l logs -a lx24-amd64 -M user@example.org -N possum -t parts")
    merge = anywhere(f"-T 10 -j {simulate} -F -l logs ./post out 1")
    assert "an earlier submission failed" in anywhere.refusal("-T 10 -j -F -l logs ./post out 1")
    anywhere.wait(simulate, merge)
    assert text(f"logs/post.o{merge}") == "<out><1>"
    assert_no_errors("logs")


def test_callers_that_name_the_queues_of_fsls_own_cluster(anywhere):
    write("tasks", "step fitted tracked && show --opt=1\n")
    script("track", "step tracked")
    gui = anywhere("-q long.q ./track")
    qboot = anywhere(f"-q long.q -j {gui} -l logs -N qboot -t tasks")
    mist = anywhere(f"-q long.q -l logs -t tasks -j {gui}")
    fix = anywhere("-q short.q -l logs show -t a b")
    anywhere.wait(gui, qboot, mist, fix)
    assert text(f"logs/tasks.o{mist}.1") == "<--opt=1>"
    assert text(f"logs/show.o{fix}") == "<-t><a><b>"


def test_hcp_pipelines(anywhere):
    queue = site_queue(anywhere)
    jobs = [anywhere(f"-q {queue} show --path={n} --empty=") for n in range(3)]
    anywhere.wait(anywhere(f"-q {queue} -j {','.join(jobs)} grep -q path=2 show.o{jobs[2]}"))
    assert text(f"show.o{jobs[0]}") == "<--path=0><--empty=>"


def test_uk_biobank(anywhere):
    anywhere.program(
        "feat", 'a=$(fsl_sub -l logs step inner eddy) && fsl_sub -j "$a" -l logs step stats inner'
    )
    first = anywhere("-l logs step first")
    pre = anywhere(f"-q bigmem_16.q -N bb_pre_eddy_S1 -j {first},-1 -l logs/ step pre first")
    eddy = anywhere(f"-T 75 -N bb_eddy_S1 -j {pre} -q cuda.q -l logs step eddy pre")
    feat = anywhere(f"-T 1200 -N bb_feat_S1 -l logs -j {eddy} feat design.fsf")
    anywhere.wait(pre, eddy, feat)
    assert Path("stats").exists()
    assert_no_errors("logs")


def test_fslpy(anywhere):
    write("flag", "")
    first = anywhere("-T 1 -l logs", "step first")
    second = anywhere(f"--jobhold {first} --queue long.q step second first")
    old = anywhere(f"-T 1 -l logs -j {first},{second}", "step third second")
    anywhere(f"--jobhold {second},{old} --name .abc.hold --logdir logs rm flag")
    wait_until(lambda: not Path("flag").exists())
    assert Path("third").exists()
    assert [len(list(Path().glob(f"*.{kind}{second}"))) for kind in "oe"] == [1, 1]
    assert len(list(Path("logs").glob(".abc.hold.*"))) == 2
    assert run("fsl_sub", "--delete_job", first).stderr == ""
    assert anywhere.refusal("").startswith("usage: fsl_sub")


def test_xtract(anywhere):
    probe = run("fsl_sub", "--has_queues", status=1 if anywhere.is_local else 0)
    assert (probe.stdout, probe.stderr) == ("No\n" if anywhere.is_local else "Yes\n", "")
    write("tracts", "step tract\n")
    write("serial.sh", "step serial\n")
    write("blueprint.sh", "step blueprint tract\n")
    # The test Grid Engine's memory is that of the machine, which may be less than XTRACT asks for.
    tracts, blueprint = (1, 2) if anywhere.backend == "sge" else (30, 100)
    gpu = anywhere(f"-T 60 -R {tracts} -n --coprocessor=cuda -l logs -N xtract -t tracts")
    serial = anywhere(f"-T 10080 -R {tracts} -n -l logs -N xtract sh serial.sh")
    last = anywhere(f"-T 300 -R {blueprint} -j {gpu} -l logs -N create_blueprint sh blueprint.sh")
    anywhere.wait(gpu, serial, last)
    assert Path("serial").exists() and Path("blueprint").exists()


def test_nfact(anywhere):
    queue, memory = {"local": ("gpu", 60), "slurm": ("gpu", 60), "sge": ("cuda.q", 2)}[anywhere.backend]
    assert anywhere.is_local or re.search(
        f"^  {queue}:", run("fsl_sub", "--show_config").stdout, re.MULTILINE
    )
    job = anywhere(f"-T 160 -R {memory} -N nfact -l logs -q {queue} -c cuda -s 4", "show --opt a")
    anywhere.wait(job)
    report = run("fsl_sub_report", job).stdout
    assert "Finished" in report and "Failed" not in report
    assert text(f"logs/nfact.o{job}") == "<--opt><a>"


def test_a_container_job(anywhere):
    memory = 2 if anywhere.backend == "sge" else 16
    job = anywhere(f"-s openmp,8 -R {memory} -N fmriprep show run -B /data image -t 2")
    anywhere.wait(job)
    assert text(f"fmriprep.o{job}") == "<run><-B></data><image><-t><2>"


def test_a_sites_guide(anywhere):
    write("tasks", "show a b -R\nshow c d -R\n")
    raw = (
        ["--extra=-l h_rt=600"]
        if anywhere.backend == "sge"
        else ["--extra=--mem=32G", "--extra=--cpus-per-task=4"]
    )
    array = anywhere("-t tasks -x 20 -T 15 -R 4 -N study -l logs")
    extra = anywhere(f"-q {site_queue(anywhere)} -T 120", *raw, "-t", "tasks")
    shell = anywhere("-n bash -c", "show 'a b' > file")
    anywhere.wait(array, extra, shell)
    assert text(f"logs/study.o{array}.2") == "<c><d><-R>"
    assert text("file") == "<a b>"
