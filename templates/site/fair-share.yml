# A site file for a shared cluster. The scheduler and its queues are detected, so it holds only policy.
# Install it as PREFIX/etc/fascicle/fsl_sub.yml for everyone, or as ~/.fsl_sub.yml for yourself.
wf:
  # For each user, over all of their workflows and fsl_sub calls. What does not fit waits its turn.
  limits:
    cpus: 15%
    memory: 30%

  # What fsl_sub asks for where a call does not say. These come before the rules for FSL's own jobs.
  rules:
    - {program: recon-all, time: 24h, memory: 8G}
