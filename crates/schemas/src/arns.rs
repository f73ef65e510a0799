//! How the ARN of each resource type is made.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::table;

/// A row of `data/arns.tsv`, which explains the fields of its templates.
pub struct ArnForm {
    /// The attribute that holds the resource's name.
    pub name: &'static str,
    pub id: IdMeaning,
    pub arn: &'static str,
    /// The pattern of the ARNs of what it holds, such as a bucket's objects.
    pub inner: Option<&'static str>,
}

/// What a resource's `id` gives in Terraform, or `Ref` in CloudFormation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdMeaning {
    Name,
    Arn,
    Other,
}

pub fn form_of(kind: &str) -> Option<&'static ArnForm> {
    static FORMS: LazyLock<FxHashMap<&str, ArnForm>> = LazyLock::new(read);
    FORMS.get(kind)
}

fn read() -> FxHashMap<&'static str, ArnForm> {
    let mut forms = FxHashMap::default();
    for row in table::rows(include_str!("../data/arns.tsv")) {
        let [kind, name, id, arn, ref inner @ ..] = row[..] else {
            table::malformed(&row)
        };
        let id = match id {
            "name" => IdMeaning::Name,
            "arn" => IdMeaning::Arn,
            "other" => IdMeaning::Other,
            _ => table::malformed(&row),
        };

        let inner = inner.first().copied();
        forms.insert(
            kind,
            ArnForm {
                name,
                id,
                arn,
                inner,
            },
        );
    }
    forms
}
