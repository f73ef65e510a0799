"""Drives hardpan with the official Python SDK, which checks each reply against its tool's output schema.

Usage: sdk_client.py BINARY URL
"""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def exercise(server: StdioServerParameters | str, mode: str, version: str) -> None:
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == version, client.protocol_version
        assert client.instructions
        tools = await client.list_tools()
        assert all(tool.output_schema for tool in tools.tools)

        found = await client.call_tool("search_corpus", {"query": "poisoned pipeline execution"})
        best = found.structured_content["results"][0]
        assert best["id"] == "CICD-SEC-4", best
        page = await client.call_tool("get_guidance", {"id": best["id"]})
        assert best["excerpt"] in page.structured_content["text"]
        sources = await client.call_tool("list_sources", {})
        assert sources.structured_content["pages"] >= 10
        assert (await client.call_tool("search_corpus", {})).is_error

        code = 'resource "aws_db_instance" "db" { publicly_accessible = true }'
        report = await client.call_tool("scan", {"files": {"main.tf": code}})
        assert any("CKV_AWS_17" in finding["aliases"] for finding in report.structured_content["findings"])

        resources = await client.list_resources()
        assert (await client.read_resource(resources.resources[0].uri)).contents


async def main(binary: str, url: str) -> None:
    for server in (StdioServerParameters(command=binary, args=["mcp"]), url):
        await exercise(server, "legacy", "2025-11-25")
        await exercise(server, "auto", "2026-07-28")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
