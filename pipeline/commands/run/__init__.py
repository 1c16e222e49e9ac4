"""The study that a job file describes, as one stage of a job."""
