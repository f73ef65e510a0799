//! Reads what `terraform providers schema -json` prints, and writes it in the format of the built-in schemas.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use hardpan_schemas::providers::Header;
use indexmap::IndexSet;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value as Json, json};

#[derive(Deserialize)]
pub struct Dump {
    pub format_version: String,
    /// By address, such as `registry.terraform.io/hashicorp/aws`.
    #[serde(default)]
    pub provider_schemas: BTreeMap<String, Provider>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Provider {
    provider: Schema,
    resource_schemas: BTreeMap<String, Schema>,
    data_source_schemas: BTreeMap<String, Schema>,
    ephemeral_resource_schemas: BTreeMap<String, Schema>,
    pub functions: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    attributes: BTreeMap<String, Attribute>,
    block_types: BTreeMap<String, BlockType>,
    deprecated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute {
    #[serde(rename = "type")]
    kind: Json,
    nested_type: Option<NestedType>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
    deprecated: bool,
}

#[derive(Deserialize)]
struct NestedType {
    #[serde(default)]
    attributes: BTreeMap<String, Attribute>,
    nesting_mode: String,
}

#[derive(Deserialize)]
struct BlockType {
    #[serde(default)]
    block: Block,
    nesting_mode: String,
    #[serde(default)]
    min_items: u64,
    #[serde(default)]
    max_items: u64,
}

impl Provider {
    /// The header's line, and then a line for each type, sorted by name.
    pub fn to_lines(&self, header: &Header) -> Result<String> {
        let mut types = BTreeMap::from([(format!("provider.{}", header.provider), &self.provider)]);
        for (prefix, schemas) in [
            ("", &self.resource_schemas),
            ("data.", &self.data_source_schemas),
            ("ephemeral.", &self.ephemeral_resource_schemas),
        ] {
            for (name, schema) in schemas {
                check_name(name)?;
                types.insert(format!("{prefix}{name}"), schema);
            }
        }

        let mut text = serde_json::to_string(header)? + "\n";
        for (name, Schema { block }) in types {
            let mut blocks = Blocks::default();
            let own = blocks.fields(&block.attributes, &block.block_types)?;
            let bodies: Vec<_> = [own].into_iter().chain(blocks.0).collect();

            let deprecated = if block.deprecated {
                r#","deprecated":true"#
            } else {
                ""
            };
            let bodies = bodies.join(",");
            text += &format!("{{\"name\":\"{name}\"{deprecated},\"blocks\":[{bodies}]}}\n");
        }
        Ok(text)
    }
}

/// The JSON of each distinct nested body of one type.
#[derive(Default)]
struct Blocks(IndexSet<String>);

impl Blocks {
    /// The JSON of one body. The bodies inside it are added to the set.
    fn fields(
        &mut self,
        attributes: &BTreeMap<String, Attribute>,
        block_types: &BTreeMap<String, BlockType>,
    ) -> Result<String> {
        let mut rows = BTreeMap::new();
        for (name, attribute) in attributes {
            rows.insert(name, self.attribute(name, attribute)?);
        }
        for (name, block_type) in block_types {
            rows.insert(name, self.block(name, block_type)?);
        }
        Ok(serde_json::to_string(&Vec::from_iter(rows.values()))?)
    }

    fn attribute(&mut self, name: &str, attribute: &Attribute) -> Result<Map<String, Json>> {
        let usage = match attribute {
            Attribute { required: true, .. } => "required",
            Attribute {
                optional: false, ..
            } => "read-only",
            Attribute { computed: true, .. } => "computed",
            _ => "optional",
        };
        let mut row = row(name, usage)?;

        if let Some(nested) = &attribute.nested_type {
            let fields = self.fields(&nested.attributes, &BTreeMap::new())?;
            row.insert("nested".into(), self.position_of(fields));
            row.insert("nesting".into(), nesting(&nested.nesting_mode)?);
        } else {
            row.insert("type".into(), attribute.kind.clone());
        }

        for (flag, is_set) in [
            ("sensitive", attribute.sensitive),
            ("write_only", attribute.write_only),
            ("deprecated", attribute.deprecated),
        ] {
            if is_set {
                row.insert(flag.into(), json!(true));
            }
        }
        Ok(row)
    }

    fn block(&mut self, name: &str, block_type: &BlockType) -> Result<Map<String, Json>> {
        let usage = if block_type.min_items > 0 {
            "required"
        } else {
            "optional"
        };
        let mut row = row(name, usage)?;

        let block = &block_type.block;
        let fields = self.fields(&block.attributes, &block.block_types)?;
        row.insert("block".into(), self.position_of(fields));
        row.insert("nesting".into(), nesting(&block_type.nesting_mode)?);

        for (limit, count) in [("min", block_type.min_items), ("max", block_type.max_items)] {
            if count > 0 {
                row.insert(limit.into(), json!(count));
            }
        }
        if block.deprecated {
            row.insert("deprecated".into(), json!(true));
        }
        Ok(row)
    }

    /// Position 0 is the type's own body.
    fn position_of(&mut self, fields: String) -> Json {
        let (position, _) = self.0.insert_full(fields);
        json!(position + 1)
    }
}

fn row(name: &str, usage: &str) -> Result<Map<String, Json>> {
    check_name(name)?;
    Ok(Map::from_iter([
        ("name".to_owned(), json!(name)),
        ("use".to_owned(), json!(usage)),
    ]))
}

fn nesting(mode: &str) -> Result<Json> {
    ensure!(
        matches!(mode, "single" | "group" | "list" | "set" | "map"),
        "it has a `nesting_mode` that this hardpan does not know"
    );
    Ok(json!(mode))
}

/// Names are printed in findings and written into examples.
fn check_name(name: &str) -> Result<()> {
    const MAX_NAME_BYTES: usize = 200;

    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    ensure!(
        (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_plain),
        "it has a type or an argument whose name Terraform would refuse"
    );
    Ok(())
}
