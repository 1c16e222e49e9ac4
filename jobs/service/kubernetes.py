"""Jobs on Kubernetes: manifests for the Dask operator, and kubectl to apply them."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from upath import UPath

from cuebank.errors import InputError
from cuebank.jobs.programs import call
from cuebank.jobs.service.cron import as_numeric_lists
from cuebank.storage.files import Json, is_local, locate
from cuebank.storage.service.attempts import Order
from cuebank.storage.service.profiles import Group, KubernetesProfile

if TYPE_CHECKING:
    from cuebank.jobs.service.steps import JobSteps

API = "kubernetes.dask.org/v1"
PART_OF = {"app.kubernetes.io/part-of": "cuebank"}  # the operator passes it on to the pods
SCHEDULER = "$(DASK_SCHEDULER_ADDRESS)"  # the operator sets it, and the kubelet fills it in


def check_reach(profile: KubernetesProfile, job: "JobSteps", order: Order, root: UPath) -> None:
    from cuebank.jobs.cluster.pool import refuse_unmet
    from cuebank.jobs.orders import IN_PACKAGE

    offers = [{"CPU": 1}, {"GPU": 1}] if profile.gpu else [{"CPU": 1}]
    refuse_unmet({step.name: step.resources for step in job.steps}, offers)
    paths = [str(root), *(named.path for step in job.steps for named in step.inputs())]
    if order.home != IN_PACKAGE:
        paths.append(order.home)
    for path in paths:
        check_shared(path)


def check_shared(path: str) -> None:
    if is_local(locate(path)):
        raise InputError(
            f"Pods cannot see {path}, which is on this machine. Keep the job file, its inputs and "
            "its run folder on S3."
        )


def start_job(profile: KubernetesProfile, arguments: Sequence[str], name: str) -> None:
    for manifest in job_manifests(profile, arguments, name):
        kubectl(profile, ["create", "--filename=-"], manifest)


def kubectl(profile: KubernetesProfile, arguments: Sequence[str], given: Json | None = None) -> str:
    context = [f"--context={profile.context}"] if profile.context else []
    command = ["kubectl", *context, f"--namespace={profile.namespace}", *arguments]
    return call(command, json.dumps(given) if given else "", failure="Kubernetes refused")


def job_manifests(profile: KubernetesProfile, arguments: Sequence[str], name: str) -> list[Json]:
    """The runner is the driver. It blocks, since the operator deletes the cluster when it exits."""
    scheduler = _pod(profile, Group(), "scheduler", ["dask", "scheduler", "--no-dashboard"])
    port = {"name": "tcp-comm", "protocol": "TCP"}
    scheduler["spec"]["containers"][0]["ports"] = [port | {"containerPort": 8786}]
    scheduler["service"] = {
        "type": "ClusterIP",
        "selector": {"dask.org/cluster-name": name, "dask.org/component": "scheduler"},
        "ports": [port | {"port": 8786, "targetPort": "tcp-comm"}],
    }
    command = ["cuebank", *map(literal, arguments), "--scheduler", SCHEDULER, "--group", "CPU"]
    if profile.gpu:
        command += ["--group", "GPU"]
    runner = _pod(profile, profile.driver, "driver", command)
    runner["spec"]["restartPolicy"] = "OnFailure"
    cluster = {"scheduler": scheduler, "worker": _workers(profile, profile.cpu, "CPU")}
    spec = {"job": runner, "cluster": {"spec": cluster}}
    manifests = [_object(API, "DaskJob", name, spec)]
    if profile.gpu:
        group = {"cluster": name, "worker": _workers(profile, profile.gpu, "GPU")}
        manifests.append(_object(API, "DaskWorkerGroup", f"{name}-gpu", group))
    return manifests


def cron_job(profile: KubernetesProfile, arguments: Sequence[str], name: str, cron: str) -> Json:
    """One pod does the whole job, with the resources of the profile's driver."""
    pod = _pod(profile, profile.driver, "driver", ["cuebank", *map(literal, arguments)])
    pod["spec"]["restartPolicy"] = "Never"
    template = {"spec": {"backoffLimit": 0, "template": {"metadata": {"labels": PART_OF}, **pod}}}
    schedule = as_numeric_lists(cron)
    spec = {"schedule": schedule, "concurrencyPolicy": "Forbid", "jobTemplate": template}
    return _object("batch/v1", "CronJob", name, spec)


def literal(argument: str) -> str:
    """The kubelet expands $(NAME) in arguments, and reads $$ as a dollar."""
    return argument.replace("$", "$$")


def _object(version: str, kind: str, name: str, spec: Json) -> Json:
    metadata = {"name": name, "labels": PART_OF}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


def _workers(profile: KubernetesProfile, group: Group, resource: str) -> Json:
    command = ["dask", "worker", SCHEDULER, "--name", "$(DASK_WORKER_NAME)", "--nthreads", "1"]
    command += ["--no-nanny", "--memory-limit", "0", "--resources", f"{resource}=1"]
    pod = _pod(profile, group, "worker", [*command, "--no-dashboard"])
    if resource == "GPU":
        pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] = "1"
    return {"replicas": group.workers, **pod}


def _pod(profile: KubernetesProfile, group: Group, name: str, command: list[str]) -> Json:
    amounts = {"cpu": str(group.cores), "memory": str(int(group.memory))}
    container = {
        "name": name,
        "image": getattr(group, "image", profile.image),
        "args": command,
        "env": [{"name": "OMP_NUM_THREADS", "value": str(group.cores)}],
        "envFrom": [{"secretRef": {"name": profile.secret}}] if profile.secret else [],
        "resources": {"requests": amounts, "limits": dict(amounts)},
    }
    spec = {"containers": [container], "automountServiceAccountToken": False}
    return {"spec": spec}
