"""Each kind of study is one folder, with its settings, its run, its report and its export."""
