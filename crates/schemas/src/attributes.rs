//! What a type's attributes are for.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::cloudformation;
use crate::providers::{Field, provider_in};
use crate::releases::{InUse, prefixes};
use crate::table::pairs;

/// A type and its sensitive arguments, with commas between them. The build takes them from the schemas.
const SENSITIVE: &str = include_str!(concat!(env!("OUT_DIR"), "/sensitive.tsv"));

/// The AWS provider's attribute for a resource's tags over the provider's default ones.
const ALL_TAGS: &str = "tags_all";

/// Whether a major of its provider marks an argument of this name sensitive, at any depth of this type.
pub fn is_sensitive(kind: &str, name: &str) -> bool {
    static BY_TYPE: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| pairs(SENSITIVE).collect());

    let names = BY_TYPE.get(kind);
    names.is_some_and(|names| names.split(',').any(|marked| marked == name))
}

/// The attribute that holds the tags of an AWS resource. `None` if its type takes none.
pub fn tags(kind: &str, in_use: &InUse) -> Option<SmolStr> {
    // A SAM resource hands its tags on to those that it becomes.
    if kind.starts_with("AWS::") && !kind.starts_with("AWS::Serverless::") {
        return cloudformation::get(kind)?.tags.clone();
    }
    if kind.contains('.') || provider_in(kind) != "aws" {
        return None;
    }
    Field::find(in_use.schema_of(kind)?.fields(), ALL_TAGS)?;
    Some(ALL_TAGS.into())
}

/// What the provider takes for the argument at a dotted path if it is left out, where that is always the same.
pub fn default_at(kind: &str, path: &str, in_use: &InUse) -> Option<Json> {
    let schema = in_use.schema_of(kind)?;
    schema.field_at(path)?.default.as_deref().cloned()
}

/// Whether every change to what is at a dotted path replaces the resource.
pub fn forces_replacement(kind: &str, path: &str, in_use: &InUse) -> bool {
    if let Some(schema) = in_use.schema_of(kind) {
        let mut fields = prefixes(path).filter_map(|prefix| schema.field_at(prefix));
        return fields.any(|field| field.replaces);
    }

    let Some(schema) = cloudformation::get(kind) else {
        return false;
    };
    prefixes(path).any(|prefix| schema.create_only.iter().any(|listed| listed == prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_provider_has_sensitive_arguments() {
        for (kind, name, is_secret) in [
            ("aws_db_instance", "password", true),
            ("aws_db_instance", "username", false),
            ("aws_opsworks_rds_db_instance", "db_password", true),
            ("azurerm_key_vault_secret", "value", true),
            ("azurerm_container_app", "name", false),
            ("google_sql_user", "password", true),
            ("kubernetes_secret_v1", "data", true),
            ("helm_release", "set_sensitive", true),
            ("helm_release", "value", false),
        ] {
            assert_eq!(is_sensitive(kind, name), is_secret, "{kind} {name}");
        }
    }

    #[test]
    fn only_resources_that_take_tags_have_an_attribute_for_them() {
        for (kind, attribute) in [
            ("aws_sqs_queue", Some("tags_all")),
            ("aws_sqs_queue_policy", None),
            ("data.aws_sqs_queue", None),
            ("AWS::SQS::Queue", Some("Tags")),
            ("AWS::EFS::FileSystem", Some("FileSystemTags")),
            ("AWS::SQS::QueuePolicy", None),
        ] {
            assert_eq!(
                tags(kind, &InUse::default()).as_deref(),
                attribute,
                "{kind}"
            );
        }
    }
}
