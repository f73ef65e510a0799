//! What providers, CloudFormation and IAM accept, written out for people and agents.
//!
//! [`run`] reads a name (`name`), has `terraform`, `cloudformation` or `iam` fill a `Sheet` with lines, adds an
//! `example`, and gives one page. [`providers`] lists and imports schemas, and compares majors.

mod cloudformation;
mod example;
mod field;
mod iam;
mod name;
pub mod providers;
pub mod question;
mod rules;
mod sheet;
mod terraform;

use anyhow::Result;
use hardpan_schemas::providers::Library;
use hardpan_syntax::cut;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

use name::Subject;
use sheet::{Filter, Sheet};

/// The size of a page that suits a model's context.
pub const PAGE_BYTES: usize = 9_000;
/// How much of a filter is read.
const MAX_FILTER_BYTES: usize = 200;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// aws_lb, data.aws_ami, AWS::SQS::Queue, s3:GetObject, AmazonS3FullAccess
    pub name: String,
    #[serde(default, deserialize_with = "text_or_number")]
    pub version: Option<String>,
    #[serde(default, deserialize_with = "text_or_number")]
    pub filter: Option<String>,
    #[serde(default, deserialize_with = "number_or_text")]
    pub offset: Option<usize>,
}

/// One page.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Reply {
    /// The name as it is rightly written.
    pub name: String,
    /// Such as `resource` or `IAM action`.
    #[schemars(skip)]
    pub kind: &'static str,
    /// Single facts, such as `release` and `import_id`.
    #[serde(flatten)]
    #[schemars(skip)]
    pub facts: IndexMap<&'static str, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub example: Option<String>,
    /// Lists of lines, such as `required` and `attributes`.
    #[serde(flatten)]
    #[schemars(skip)]
    pub sections: IndexMap<&'static str, Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

/// Looks a name up, and gives a page of at most `page_bytes` of JSON.
pub fn run(request: &Request, library: &Library, page_bytes: usize) -> Result<Reply> {
    let filter = request.filter.as_deref().unwrap_or_default();
    let filter = Filter::new(cut::start(filter, MAX_FILTER_BYTES));
    let offset = request.offset.unwrap_or(0);

    let subject = name::resolve(&request.name, request.version.as_deref(), library)?;
    let mut sheet = describe(&subject, &filter);
    if offset == 0 && (filter.is_empty() || filter.has("example")) {
        example::add(&subject, &mut sheet)?;
    }

    let names_fact = sheet.head.facts.keys().any(|key| {
        let mut words = key.split('_');
        words.any(|word| filter.has(word))
    });
    if sheet.is_empty() && sheet.head.example.is_none() && !filter.is_empty() && !names_fact {
        sheet.note("No line has a word of the filter. Leave it out to see all.");
    }
    sheet.page(offset, page_bytes)
}

fn describe<'a>(subject: &Subject, filter: &'a Filter) -> Sheet<'a> {
    let mut sheet = Sheet::new(subject.name(), subject.kind(), filter);
    match subject {
        Subject::Terraform(found) => terraform::describe(found, &mut sheet),
        Subject::CloudFormation(found) => cloudformation::describe(found, &mut sheet),
        Subject::Action(action) => iam::describe_action(action, &mut sheet),
        Subject::Actions(pattern) => iam::describe_actions(pattern, &mut sheet),
        Subject::Policy(found) => iam::describe_policy(found, &mut sheet),
    }
    sheet
}

/// Models send `6` for `"6"`, and `""` for an argument that they do not use.
pub fn text_or_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match Json::deserialize(input)? {
        Json::Null => Ok(None),
        Json::Number(number) => Ok(Some(number.to_string())),
        Json::String(text) if text.trim().is_empty() => Ok(None),
        Json::String(text) => Ok(Some(text.trim().to_owned())),
        _ => Err(D::Error::custom("expected text or a number")),
    }
}

/// They also send `"40"` for `40`.
pub fn number_or_text<'de, D: Deserializer<'de>>(input: D) -> Result<Option<usize>, D::Error> {
    let number = text_or_number(input)?.map(|text| text.parse());
    let number = number.transpose();
    number.map_err(|_| D::Error::custom("expected a whole number"))
}
