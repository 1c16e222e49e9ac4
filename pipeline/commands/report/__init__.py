"""`cuebank report`: a finished run's report, drawn again."""
