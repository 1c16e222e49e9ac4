"""Where partitions run: in this process, or on a Dask cluster that is started or joined.

No other package touches Dask. Only keys travel; workers read and write storage themselves.
"""
