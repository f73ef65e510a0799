"""Reads the names of a later release from the JavaScript that the Terraform CDK generates from its schema."""

import io
import re
import tarfile
from dataclasses import dataclass, field

from .cache import Json
from .questions import Subject
from .releases import BINDINGS
from .wheels import open_wheel

CLASS = re.compile(r"^class (\w+) extends [\w.]+\.(\w+) \{$(.*?)^\}", re.MULTILINE | re.DOTALL)
TYPE_NAME = re.compile(r"terraformResourceType: '(\w+)',")
RELEASE = re.compile(r"providerVersion: '([\d.]+)'")
# A mapper has a line for each argument that can be set, which names the mapper of its value.
MAPPER = re.compile(r"^function (\w+?)(?<!Hcl)ToTerraform\(struct\) \{$(.*?)^\}", re.MULTILINE | re.DOTALL)
TOP_MAPPER = re.compile(r"^    synthesizeAttributes\(\) \{$(.*?)^    \}", re.MULTILINE | re.DOTALL)
MAPPED = re.compile(r"^ +'?(\w+)'?: (.*?(\w+)ToTerraform.*)$", re.MULTILINE)
# A class has a getter for each attribute, and can reset those that are optional.
GETTER = re.compile(r"""Attribute\('(\w+)'\)|\(this, "(\w+)"[,)]""")
RESET = re.compile(r"^    reset(\w+)\(\)", re.MULTILINE)
SET_OF_BLOCKS = re.compile(r'List\(this, "(\w+)", true\)')
# Only this comment tells a block from an attribute that holds objects.
BLOCK_COMMENT = re.compile(r"^\s*\* (\w+) block$", re.MULTILINE)

PREFIXES = {
    "TerraformResource": "",
    "TerraformDataSource": "data.",
    "TerraformEphemeralResource": "ephemeral.",
    "TerraformProvider": "provider.",
}
SCALARS = {"string": "string", "number": "number", "boolean": "bool"}


@dataclass
class Module:
    """The generated code of one type."""

    code: str = ""
    block_names: set[str] = field(default_factory=set)
    classes: dict[str, str] = field(default_factory=dict)
    mappers: dict[str, str] = field(default_factory=dict)

    def fields(self, mapper: str, body: str, around: tuple[str, ...] = ()) -> Json:
        fields: Json = {"".join(names): {"use": "read-only", "type": "dynamic"} for names in GETTER.findall(body)}
        optional = {name.lower() for name in RESET.findall(body)}
        sets = SET_OF_BLOCKS.findall(body)

        for name, expression, inner in MAPPED.findall(mapper):
            own: Json = {"use": "optional" if name.replace("_", "") in optional else "required"}
            repeats = "Mapper(" in expression
            if name in self.block_names and inner in self.mappers and inner not in around:
                inner_body = self.classes.get(f"{inner[0].upper()}{inner[1:]}OutputReference", "")
                nesting = "single" if name == "timeouts" else "set" if name in sets else "list"
                own |= {"holds": "block", "nesting": nesting, "repeats": repeats}
                own["fields"] = self.fields(self.mappers[inner], inner_body, (*around, inner))
            else:
                own["type"] = "dynamic" if repeats else SCALARS.get(inner, "dynamic")
            fields[name] = own
        return fields


def read_modules(requirement: str) -> list[Module]:
    wheel = open_wheel(requirement)
    packed = wheel.read(next(name for name in wheel.namelist() if name.endswith(".jsii.tgz")))

    modules: dict[str, Module] = {}
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r|gz") as archive:
        for member in archive:
            found = re.fullmatch(r"package/lib/([\w-]+)/.*\.(js|d\.ts)", member.name)
            file = archive.extractfile(member)
            if not found or not file:
                continue
            module = modules.setdefault(found[1], Module())
            if found[2] == "js":
                module.code += file.read().decode().partition("//# sourceMappingURL")[0]
            else:
                module.block_names.update(BLOCK_COMMENT.findall(file.read().decode()))
    return list(modules.values())


def learn(subject: Subject) -> Json:
    """The "release", and its "types" as a tree like a schema's."""
    if subject.major.name not in BINDINGS:
        return {}

    types: Json = {}
    release = ""
    for module in read_modules(BINDINGS[subject.major.name]):
        classes = CLASS.findall(module.code)
        module.classes = {name: body for name, _, body in classes}
        module.mappers = dict(MAPPER.findall(module.code))
        for _, base, body in classes:
            name, version, mapper = TYPE_NAME.search(body), RELEASE.search(body), TOP_MAPPER.search(body)
            if base in PREFIXES and name and version and mapper:
                types[PREFIXES[base] + name[1]] = {"fields": module.fields(mapper[1], body)}
                release = version[1]
    # The bindings add this, which is Terraform's own.
    del types[f"provider.{subject.major.provider}"]["fields"]["alias"]

    if release.split(".")[0] != subject.major.release.split(".")[0]:
        raise ValueError(f"{BINDINGS[subject.major.name]} is of release {release}, which is another major")
    return {"release": release, "types": types}
