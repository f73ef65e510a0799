"""What to ask of each feature, through each interface that has it, on inputs of rising size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import inputs
from clients import Json
from inputs import SHOP, copies, written
from processes import Command, run
from settings import Settings

PLAN = Path(__file__).parent.parent / "golden/cases/85-plan-three-tier-careless/input/plan.json"


@dataclass(frozen=True)
class Work:
    command: Command = ()
    tool: str = ""
    arguments: Json = field(default_factory=dict)
    hook_event: Json | None = None
    server_flags: Command = ()
    # The tool takes the handle of this folder's inventory.
    inventory: Path | None = None


# An input named TENFOLD is ten times the one before it.
TENFOLD = "ten times that"
Feature = tuple[str, dict[str, Work]]


def on_path(command: Command, tool: str = "", **arguments: object) -> Callable[[Path], Work]:
    def work(path: Path) -> Work:
        root = path if path.is_dir() else path.parent
        return Work([*command, path], tool, {"path": str(path), **arguments}, server_flags=["--root", root])

    return work


def tool_event(name: str, folder: Path, tool: str, **tool_input: str) -> Json:
    return {"hook_event_name": name, "cwd": str(folder), "tool_name": tool, "tool_input": tool_input}


def edited(path: Path) -> Work:
    event = tool_event("PostToolUse", path.parent, "Write", file_path=str(path), content=path.read_text())
    return Work(["scan", "--format=json", path], hook_event=event)


def on_code(settings: Settings) -> Iterator[Feature]:
    scratch = settings.scratch

    def real(repositories: list[Path]) -> dict[str, Path]:
        first = repositories[:1]
        return {
            name: path
            for one in first
            for name, path in [(one.name, one), (TENFOLD, copies(one, 10, scratch / one.name))]
        }

    def generated(name: str, file: str, text: Callable[[int], Iterator[str]], count: int) -> dict[str, Path]:
        sizes = {f"{count:,} {name}": count, TENFOLD: count * 10}
        return {label: written(scratch / f"{text.__name__}{size}" / file, text(size)) for label, size in sizes.items()}

    def feature(name: str, work: Callable[[Path], Work], paths: dict[str, Path]) -> Feature:
        return name, {label: work(path) for label, path in paths.items()}

    def with_baseline(path: Path) -> Work:
        baseline = scratch / f"baseline-{path.name}-{len(path.parts)}.json"
        run([settings.hardpan, "scan", path, "--write-baseline", baseline])
        return Work(["scan", "--format=json", "--baseline", baseline, path])

    scan, fix = on_path(["scan", "--format=json"], "scan"), on_path(["fix", "--unsafe"], "fix", unsafe=True)
    terraform, templates = real(settings.terraform), real(settings.cloudformation)
    linked = generated("linked resources", "main.tf", inputs.linked_resources, 2000)
    roles = generated("roles", "main.tf", inputs.roles, 500)
    question = {"identity": "r1", "action": "iam:PassRole", "resource": "r0"}
    check_access = on_path(["can", *question.values()], "check_access", **question)
    plans = {"one small plan": PLAN, **generated("changes, 20 MB", "plan.json", inputs.plan, 5000)}

    yield feature("Scan Terraform", scan, {"one file": SHOP / "main.tf", **terraform})
    yield feature("Scan one folder", scan, linked)
    yield feature("Scan one group and role", scan, generated("rules", "main.tf", inputs.one_group_and_role, 1000))
    yield feature("Scan CloudFormation", scan, templates)
    yield feature("Scan one template", scan, generated("buckets", "stack.yaml", inputs.template, 2000))
    yield feature("Scan a plan", scan, plans)
    yield feature("Scan to SARIF", on_path(["scan", "--format=sarif"]), terraform)
    yield feature("Scan with a baseline", with_baseline, terraform)
    yield feature("Review a plan", on_path(["plan"], "review_plan"), plans)
    yield feature("Find paths", on_path(["paths", "--format=json"]), {**terraform, **roles})
    yield feature("Check access", check_access, roles)
    yield feature("Fix Terraform", fix, {"shop": SHOP, **terraform})
    yield feature("Fix one file", fix, generated("volumes", "main.tf", inputs.volumes, 500))
    yield feature("Fix CloudFormation", fix, templates)
    yield feature("Advise on upgrades", on_path(["modules", "upgrade"]), terraform)
    yield feature("Diagnose", on_path(["diagnose"]), generated("lines, 12 MB", "apply.log", inputs.log, 200_000))

    files = {"one file": SHOP / "main.tf"}
    for repository in settings.terraform[:1]:
        by_size = sorted(repository.rglob("*.tf"), key=lambda path: path.stat().st_size)
        files |= {"the median file": by_size[len(by_size) // 2], "the largest file": by_size[-1]}
    yield feature("Check one file", edited, files)


def on_commands(settings: Settings) -> Iterator[Feature]:
    def script(text: str, command: Command = ()) -> Work:
        return Work(command, hook_event=tool_event("PreToolUse", SHOP, "Bash", command=text))

    line = 'terraform -chdir="envs/$name" plan -no-color 2>&1 | tee plan.log\n'
    destroy = script("terraform destroy", ["guard", "--check", "--", "terraform", f"-chdir={SHOP}", "destroy"])
    yield "Guard", {"one command": destroy, "20 lines": script(line * 20), TENFOLD: script(line * 200)}


def on_pages(settings: Settings) -> Iterator[Feature]:
    def search(query: str, *flags: str | Path) -> Work:
        return Work(["search", *flags, query], "search_corpus", {"query": query}, server_flags=flags)

    def documents(folder: Path) -> Work:
        run([settings.hardpan, "info", "--docs", folder, "--wait"])
        return search(short, "--docs", folder)

    def module(name: str, *sections: str) -> Work:
        flags = [f"--sections={section}" for section in sections]
        return Work(["modules", "show", name, *flags], "get_module", {"module": name, "sections": sections})

    short = "let a pipeline assume a role without stored credentials"
    yield "Search", {"9 words": search(short), TENFOLD: search(" ".join([short] * 10))}
    for repository in settings.terraform[:1]:
        folder = inputs.markdown_of(repository, settings.scratch / "documents")
        tenfold = copies(folder, 10, settings.scratch / "more-documents")
        yield "Search with `--docs`", {"its Markdown": documents(folder), TENFOLD: documents(tenfold)}
    yield "Explain", {"one rule": Work(["explain", "CKV_AWS_17"], "get_guidance", {"id": "CKV_AWS_17"})}
    yield "List sources", {"all": Work(["info"], "list_sources")}
    yield "Search modules", {"9 words": Work(["modules", "search", short], "search_modules", {"query": short})}
    yield "Show a module", {"sqs": module("sqs", "inputs"), "all of eks": module("eks", "all")}
    yield "List modules", {"all": Work(["modules", "list"], "modules_list")}
    yield "List rules", {"all": Work(["rules", "list"])}


def on_hosts(settings: Settings) -> Iterator[Feature]:
    if data := settings.host_data:
        hosts = {"Debian 12.0": data / "inventories/debian-12.0", "this machine": Path("/")}
        flags = ["--toolsets=host", "--root=/"]

        def step(command: str, tool: str, host: Path) -> Work:
            return Work(["host", command, host], tool, server_flags=flags, inventory=host)

        def inventory(host: Path) -> Work:
            return Work(["host", "inventory", host], "inventory_host", {"rootfs": str(host)}, server_flags=flags)

        yield "Inventory", {name: inventory(host) for name, host in hosts.items()}
        yield "Match CVEs", {name: step("cves", "check_cves", host) for name, host in hosts.items()}
        yield "Playbook", {name: step("playbook", "generate_playbook", host) for name, host in hosts.items()}
        yield "Import a feed", {"Debian's OSV": Work(["feeds", "import", data / "osv/Debian/all.zip"])}
    sizes = {"2,000 records": 2000, TENFOLD: 20_000}
    dumps = {label: inputs.osv_dump(settings.scratch / f"{size}.zip", size) for label, size in sizes.items()}
    yield "Import a feed", {label: Work(["feeds", "import", dump]) for label, dump in dumps.items()}


def features(settings: Settings) -> Iterator[Feature]:
    for group in (on_code, on_commands, on_pages, on_hosts):
        yield from group(settings)
