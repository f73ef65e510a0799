//! A policy document, read into statements.

use std::sync::Arc;

use crate::Links;
use hardpan_model::{Origin, Resource, Value};
use hardpan_schemas::policies::{self, DOCUMENT_DATA_SOURCE, PolicyKind};

use super::answer::Answer;
use super::statement::Statement;
use super::written::{Alternative, Content, documents_in};

/// The only version of the language that has policy variables.
pub const CURRENT_VERSION: &str = "2012-10-17";

pub struct Document {
    pub kind: PolicyKind,
    /// The group of its resource type, such as `@bucket_policy`. A data source's document has none.
    pub group: Option<&'static str>,
    pub origin: Origin,
    pub content: Content,
    pub statements: Vec<Statement>,
    /// Where the Deny statements are among them.
    deny_positions: Vec<usize>,
    /// Whether it holds more than `statements`, since some or all of it is unknown.
    pub has_more: Answer,
    /// What stands for those others in a request.
    pub unread: Option<Statement>,
    /// Whether the resource has it at all.
    pub present: Answer,
}

impl Document {
    /// Every document that a resource has or may have.
    pub(crate) fn all_of(links: &Links, resource: &Resource) -> Vec<Arc<Self>> {
        if resource.kind == DOCUMENT_DATA_SOURCE {
            return Vec::from_iter(Self::of_data_source(links, resource).map(Arc::new));
        }

        let mut documents = Vec::new();
        for carrier in policies::carriers_of(&resource.kind) {
            for written in documents_in(&resource.attributes, carrier) {
                let document = Self::read(Some(links), carrier.kind, Some(carrier.group), written);

                // Organizations keeps tag and backup policies, which have no statements, in the same place.
                if document.kind != PolicyKind::Control || !document.statements.is_empty() {
                    documents.push(Arc::new(document));
                }
            }
        }
        documents
    }

    fn of_data_source(links: &Links, resource: &Resource) -> Option<Self> {
        let written = Alternative {
            value: resource.attributes.get("json")?,
            present: Answer::Yes,
        };

        let mut document = Self::read(Some(links), PolicyKind::Identity, None, written);
        document.kind = guess_kind(&document.statements);
        Some(document)
    }

    /// A document that no resource holds as such: one of AWS's, one that a setting amounts to, or one that is unknown.
    pub fn new(links: Option<&Links>, kind: PolicyKind, body: Value) -> Arc<Self> {
        let written = Alternative {
            value: body,
            present: Answer::Yes,
        };
        Arc::new(Self::read(links, kind, None, written))
    }

    fn read(
        links: Option<&Links>,
        kind: PolicyKind,
        group: Option<&'static str>,
        written: Alternative,
    ) -> Self {
        let content = Content::decode(&written.value);

        let version = content
            .body
            .get("Version")
            .and_then(|version| version.to_text());
        let has_variables = content.body.is_unknown()
            || version.is_some_and(|text| text.starts_with(CURRENT_VERSION));

        let mut statements = Vec::new();
        let mut deny_positions = Vec::new();
        let mut has_more = Answer::No;
        for Alternative { value, present } in content.statements() {
            if value.is_unknown() {
                has_more = has_more.or(Answer::Maybe(value));
                continue;
            }

            let mut statement = Statement::read(links, value, written.present.clone().and(present));
            statement.has_variables = has_variables;
            if statement.denies {
                deny_positions.push(statements.len());
            }
            statements.push(statement);
        }

        let unread = match &has_more {
            Answer::Maybe(unknown) => Some(Statement::unread(unknown)),
            _ => None,
        };
        Self {
            unread,
            kind,
            group,
            origin: written.value.origin,
            content,
            statements,
            deny_positions,
            has_more,
            present: written.present,
        }
    }

    /// The statements that allow, or may.
    pub fn allows(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| statement.allows)
    }

    /// The statements whose effect is certain to be Deny.
    pub fn denies(&self) -> impl Iterator<Item = &Statement> {
        self.deny_positions
            .iter()
            .map(|&position| &self.statements[position])
    }

    /// Its statements as checks see them. An unknown at the end stands for those that cannot be read.
    pub fn statement_values(&self) -> Vec<Value> {
        let mut values: Vec<_> = self
            .statements
            .iter()
            .map(|statement| statement.to_value(self.kind))
            .collect();
        if let Answer::Maybe(unknown) = &self.has_more {
            values.push(unknown.clone());
        }
        values
    }
}

/// What a document that is attached to nothing is for, going by the statements that name principals.
fn guess_kind(statements: &[Statement]) -> PolicyKind {
    if !statements.iter().any(Statement::names_principals) {
        PolicyKind::Identity
    } else if principals_get_only(statements, "sts:") {
        PolicyKind::Trust
    } else if principals_get_only(statements, "kms:") {
        PolicyKind::Key
    } else {
        PolicyKind::Resource
    }
}

fn principals_get_only(statements: &[Statement], service_prefix: &str) -> bool {
    statements
        .iter()
        .filter(|statement| statement.names_principals())
        .flat_map(|statement| &statement.actions)
        .all(|action| action.text.starts_with(service_prefix))
}
