"""Stages: each is a plan, partitions that any worker can run, and a finalise step."""
