# What fsl_sub asks a scheduler for on behalf of FSL's own jobs, where the call does not say.
# The site file's `wf: rules:` come first. Each amount is taken from the first matching rule that has it.
#
# These are generous estimates for data of the size of the Human Connectome Project's. An amount that the
# cluster cannot give is cut to what it can, and a job that runs out is tried again with more.

# Despite their names, the stages around bedpostx_gpu's fit only move data.
- {name: [bedpostx_preproc_gpu, bedpostx_postproc_gpu], gpus: 0, memory: 16G}
- {program: [split_parts_gpu, merge_parts_gpu], gpus: 0, memory: 16G}
- {name: bedpostx_gpu, program: xfibres_gpu*, time: 4h, memory: 8G}
- {program: probtrackx2_gpu*, gpus: 1, time: 12h, memory: 24G}
- {program: [eddy_cuda*, eddy_gpu], gpus: 1, time: 12h, memory: 24G}
- {program: [xfibres_gpu*, mmorf_cuda*], gpus: 1}

- {name: [bpx_preproc, bpx_postproc], memory: 12G}
- {name: bedpostx, program: bedpostx_single_slice.sh, time: 24h, memory: 2G}
- {name: qboot, time: 24h, memory: 4G}
- {program: [eddy, eddy_cpu, eddy_openmp], time: 48h, memory: 24G}
- {program: probtrackx2, time: 24h, memory: 16G}
- {program: topup, time: 8h, memory: 8G}

- {name: [feat2_pre, feat3_film, feat3a_flame, feat3c_flame, feat4_post], memory: 16G}
- {name: feat*, memory: 4G}
- {program: melodic, time: 24h, memory: 16G}
- {name: [drA, drB, drC, drD], memory: 8G}
- {program: randomise, time: 24h, memory: 8G}
- {name: ["*.generate", "*.defragment"], memory: 8G}

- {name: [tbss_2_reg, "fslvbm[23]?", first], memory: 4G}
- {program: [fnirt, fsl_reg, first_flirt, fsl_anat], time: 4h, memory: 8G}

- {program: "*_gpu", gpus: 1}
