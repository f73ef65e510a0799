"""Has the provider plan trials offline, many in one run, from no state or from a made-up one."""

import json
import subprocess
import sys
from dataclasses import dataclass, field

from . import tofu
from .cache import Json
from .config import Trial
from .questions import Subject
from .validate import CRASH, trial_number, write_trials

BATCH = 1200
TIMEOUT_SECONDS = 150

# Settings with which a provider starts without asking any service. None is a credential.
SETTINGS: dict[str, Json] = {
    "aws": {
        "region": "ca-west-1",
        "access_key": "none",
        "secret_key": "none",
        "max_retries": 1,
        "skip_credentials_validation": True,
        "skip_metadata_api_check": True,
        "skip_region_validation": True,
        "skip_requesting_account_id": True,
    },
    "google": {
        "project": "trial-project",
        "region": "trial-region1",
        "zone": "trial-region1-a",
        "access_token": "none",
    },
}
# These sign in as they start, whatever their settings.
NEEDS_NETWORK = ("azurerm", "azuread")


@dataclass
class Change:
    trial: Trial
    # The attributes in the state. None is a resource that is yet to be created.
    before: Json | None = None
    # The plan's "change", which is empty if the provider refused.
    planned: Json = field(default_factory=dict)


def state_of(subject: Subject, changes: list[Change]) -> Json:
    source = subject.major.source
    address = source if subject.major.is_built_in else f"registry.opentofu.org/{source}"
    resources = []
    for number, change in enumerate(changes):
        if change.before is not None:
            kind = change.trial.kind
            instance = {"schema_version": subject.types[kind]["version"], "attributes": change.before}
            resource = {"mode": "managed", "type": kind, "name": f"t{number}", "provider": f'provider["{address}"]'}
            resources.append(resource | {"instances": [instance]})
    return {"version": 4, "serial": 1, "lineage": "trial", "resources": resources}


def plan_once(subject: Subject, changes: list[Change]) -> set[int]:
    """Fills in what was planned, and gives the numbers of the changes that were refused."""
    provider = subject.major.provider
    with tofu.workspace(subject.major) as space:
        write_trials(space, subject.types, [change.trial for change in changes])
        space.write("provider.tf.json", json.dumps({"provider": {provider: SETTINGS.get(provider, {})}}))
        space.write("terraform.tfstate", json.dumps(state_of(subject, changes)))
        try:
            printed = space.run("plan", "-json", "-refresh=false", "-input=false", "-out=plan", timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return set()

        refused = set()
        for line in printed.splitlines():
            diagnostic = json.loads(line).get("diagnostic", {})
            if diagnostic.get("severity") == "error" and not CRASH.match(diagnostic["summary"]):
                number = trial_number(diagnostic)
                if number is not None:
                    refused.add(number)

        # A plan that has errors is saved too, with the changes that had none.
        if (space.folder / "plan").exists():
            for resource in json.loads(space.run("show", "-json", "plan")).get("resource_changes", []):
                number = int(resource["name"][1:])
                if number not in refused:
                    changes[number].planned = resource["change"]
        return refused


def plan_batch(subject: Subject, changes: list[Change]) -> None:
    while changes:
        refused = plan_once(subject, changes)
        left = [change for number, change in enumerate(changes) if not change.planned and number not in refused]
        print(f"  {len(changes)} changes: {len(refused)} refused, {len(left)} unanswered", file=sys.stderr)
        if len(left) == len(changes):
            break
        changes = left

    # No progress means a crash. Halving by type finds its cause, which then teaches nothing.
    kinds = sorted({change.trial.kind for change in changes})
    if len(kinds) > 1:
        for half in (kinds[: len(kinds) // 2], kinds[len(kinds) // 2 :]):
            plan_batch(subject, [change for change in changes if change.trial.kind in half])


def plan(subject: Subject, changes: list[Change]) -> None:
    if subject.major.provider in NEEDS_NETWORK:
        return
    for start in range(0, len(changes), BATCH):
        plan_batch(subject, changes[start : start + BATCH])
