"""Pages about several outputs: the stages of a job, and the runs of a schedule."""
