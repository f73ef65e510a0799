"""Prints crates/schemas/data/offerings.tsv from the data files of `cfn-lint` and `botocore`.

A line is a key and then what AWS offers under it in any Region, with spaces between. `types/SERVICE` has instance types,
and `versions/ENGINE` has the versions of a database or cache engine.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import botocore.session  # type: ignore[import-untyped, unused-ignore]

TYPE_FILES = {
    "dax": "aws_dax_cluster/nodetype_enum",
    "documentdb": "aws_docdb_dbinstance/dbinstanceclass_enum",
    "ec2": "aws_ec2_instance/instancetype_enum",
    "elasticache": "aws_elasticache_cachecluster/cachenodetype_enum",
    "elasticsearch": "aws_elasticsearch_domain/elasticsearchclusterconfig_instancetype_enum",
    "mq": "aws_amazonmq_broker/instancetype_enum",
    "neptune": "aws_neptune_dbinstance/dbinstanceclass_enum",
    "opensearch": "aws_opensearchservice_domain/clusterconfig_instancetype_enum",
    "rds": "aws_rds_dbinstance/dbinstanceclass_enum",
    "redshift": "aws_redshift_cluster/nodetype_enum",
}
# The APIs' own lists also have types that are no longer sold.
TYPE_SHAPES = {
    "ec2": ("ec2", "InstanceType"),
    "elasticsearch": ("es", "ESPartitionInstanceType"),
    "opensearch": ("opensearch", "OpenSearchPartitionInstanceType"),
}
# Aurora runs on fewer classes than the rest of RDS.
AURORA = ("aurora-mysql", "aurora-postgresql")
VERSION_FILES = ("aws_rds_dbinstance/engine_version", "aws_elasticache_cachecluster/engine_version")
ENGINES = (*AURORA, "mariadb", "memcached", "mysql", "postgres", "redis", "valkey")


def load(name: str) -> Any:
    return json.loads(files("cfnlint").joinpath(f"data/schemas/extensions/{name}.json").read_text())


def allowed(schema: Any, engine: str = "") -> Iterator[tuple[str, str]]:
    """Each value that a schema allows, after the engine that it is allowed for, if it names one."""
    if isinstance(schema, list):
        for part in schema:
            yield from allowed(part, engine)
    elif isinstance(schema, dict):
        engine = schema.get("if", {}).get("properties", {}).get("Engine", {}).get("const", engine)
        for key, part in schema.items():
            if key == "enum":
                yield from ((engine, value) for value in part)
            elif key != "if":
                yield from allowed(part, engine)


def main() -> None:
    offered: dict[str, set[str]] = defaultdict(set)
    for service, name in TYPE_FILES.items():
        for engine, value in allowed(load(name)):
            offered[f"types/{service}"].add(value)
            if engine in AURORA:
                offered[f"types/{engine}"].add(value)

    session = botocore.session.get_session()
    for service, (api, shape) in TYPE_SHAPES.items():
        offered[f"types/{service}"].update(session.get_service_model(api).shape_for(shape).enum)

    for name in VERSION_FILES:
        for engine, value in allowed(load(name)):
            if engine in ENGINES:
                offered[f"versions/{engine}"].add(value)

    for key, values in sorted(offered.items()):
        print(key, " ".join(sorted(values)), sep="\t")


if __name__ == "__main__":
    main()
