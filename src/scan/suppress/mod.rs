//! Decides whether the user has accepted a result, in a comment, in a template's metadata or in `hardpan.toml`.

mod comments;
mod directive;
mod scope;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::{Context, Result, bail};
use globset::GlobSet;
use hardpan_iac::{File, Pos, Resource, Span};
use hardpan_rules::Rule;
use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::settings::path_patterns;
use super::{Request, Scanner, Settings, UnusedSuppression, Workspace};
use crate::config;
use comments::Comment;
use directive::{Dialect, Directive, wildcard_match};

/// A result that may be suppressed.
pub(super) struct Candidate<'a> {
    pub rule: &'a Rule,
    pub resource: &'a Resource,
    /// Where it is reported.
    pub at: Pos,
    /// The attribute at fault.
    pub site: Pos,
}

impl Candidate<'_> {
    /// Every place that it passes through, starting where it is reported.
    pub fn places(&self) -> impl Iterator<Item = Pos> {
        let calls = self.resource.calls.iter().map(|call| call.span.start);
        [self.at, self.site, self.resource.span.start].into_iter().chain(calls).filter(|pos| pos.is_some())
    }
}

/// A suppression that covers a result.
pub(super) struct Cover {
    pub source: String,
    pub reason: String,
    /// The nested block that it speaks for, if not the whole resource.
    pub part: Option<Span>,
}

struct Configured {
    directive: Directive,
    path: Option<GlobSet>,
    resource: Option<String>,
    used: AtomicBool,
}

pub(super) struct Suppressions {
    honours_inline: bool,
    configured: Vec<Configured>,
    folder: std::path::PathBuf,
    workspace_name: String,
    /// By the file's first position.
    comments: RwLock<FxHashMap<Pos, Arc<[Comment]>>>,
}

impl Suppressions {
    pub fn new(request: &Request, settings: &Settings) -> Result<Self> {
        let configured = |ignore: &super::settings::Ignore| {
            if ignore.reason.trim().is_empty()
                || [&ignore.rule, &ignore.path, &ignore.resource].iter().all(|x| x.is_none())
            {
                bail!("each [[ignore]] in {} needs a `reason`, and a `rule`, `path` or `resource`", config::FILE_NAME);
            }
            let date =
                |date: &toml::Value| date.as_str().map_or_else(|| date.to_string(), str::to_owned).parse::<Date>();
            let expires =
                ignore.expires.as_ref().map(date).transpose().context("`expires` is a date such as 2030-12-31")?;
            let directive = Directive::new(Dialect::Own, ignore.rule.as_deref().unwrap_or("*"), &ignore.reason);
            Ok(Configured {
                directive: Directive { expires, ..directive },
                path: ignore.path.as_ref().map(|path| path_patterns(std::slice::from_ref(path))).transpose()?,
                resource: ignore.resource.clone(),
                used: AtomicBool::new(false),
            })
        };
        let workspace = request.environment.iter().find(|(name, _)| name == "terraform.workspace");
        Ok(Self {
            honours_inline: !request.no_inline_ignores,
            configured: settings.ignores.iter().map(configured).collect::<Result<_>>()?,
            folder: settings.folder.clone(),
            workspace_name: workspace.map_or("default", |(_, name)| name).to_owned(),
            comments: RwLock::default(),
        })
    }

    /// The first of the widest suppressions that cover the candidate. All that do are marked as used.
    pub fn covering(&self, workspace: &Workspace, candidate: &Candidate) -> Option<Cover> {
        let mut covering = Vec::new();
        let mut files: Vec<_> =
            candidate.places().filter_map(|pos| Some(workspace.sources.locate(pos)?.file)).collect();
        files.dedup_by(|a, b| Arc::ptr_eq(a, b));
        for file in files.iter().filter(|_| self.honours_inline) {
            let comments = self.comments_in(file);
            for comment in comments::reaching(&comments, candidate) {
                if comment.directive.covers(candidate, &self.workspace_name) {
                    comment.used.store(true, Ordering::Relaxed);
                    let source = format!("{}:{}", workspace.name_of(&file.path), comment.line);
                    covering.push((source, comment.directive.reason.clone(), comment.part(candidate)));
                }
            }
        }
        for directive in comments::in_metadata(candidate.resource).filter(|_| self.honours_inline) {
            covering.extend(directive.covers(candidate, "").then(|| ("Metadata".to_owned(), directive.reason, None)));
        }
        for ignore in &self.configured {
            let in_path = |paths: &GlobSet| {
                files.iter().any(|f| f.path.strip_prefix(&self.folder).is_ok_and(|p| paths.is_match(p)))
            };
            if ignore.path.as_ref().is_none_or(in_path)
                && ignore
                    .resource
                    .as_ref()
                    .is_none_or(|pattern| names_resource(pattern, candidate.resource.written_address()))
                && ignore.directive.covers(candidate, "")
            {
                ignore.used.store(true, Ordering::Relaxed);
                covering.push((config::FILE_NAME.to_owned(), ignore.directive.reason.clone(), None));
            }
        }
        covering
            .into_iter()
            .map(|(source, reason, part)| Cover { source, reason, part })
            .min_by_key(|cover| cover.part.is_some())
    }

    /// The suppressions that covered nothing, apart from those meant for another scanner's checks.
    pub fn unused(&self, scanner: &Scanner) -> Vec<UnusedSuppression> {
        let entry = |source: String, directive: &Directive| {
            Some(UnusedSuppression {
                source,
                rule: directive.rule.clone(),
                reason: directive.why_unused(&scanner.rules)?,
            })
        };
        let mut unused = Vec::new();
        let mut used_lines = Vec::new();
        let is_own = |file: &&Arc<File>| !file.path.iter().any(|part| part == ".terraform");
        for file in scanner.workspace.sources.files().iter().filter(|_| self.honours_inline).filter(is_own) {
            for comment in self.comments_in(file).iter().filter(|_| scanner.is_wanted([file.pos(0)])) {
                let source = format!("{}:{}", scanner.workspace.name_of(&file.path), comment.line);
                let list = if comment.used.load(Ordering::Relaxed) { &mut used_lines } else { &mut unused };
                list.extend(entry(source, &comment.directive));
            }
        }
        // One file can be read twice, through a link or beside a plan.
        used_lines.sort();
        unused.retain(|one| used_lines.binary_search(one).is_err());
        // Settings speak for their whole folder, so a scan of a part cannot call them unused.
        let is_whole = scanner.workspace.targets.iter().any(|target| self.folder.starts_with(target));
        let idle = self.configured.iter().filter(|ignore| is_whole && !ignore.used.load(Ordering::Relaxed));
        unused.extend(idle.filter_map(|ignore| entry(config::FILE_NAME.to_owned(), &ignore.directive)));
        unused.sort();
        unused.dedup();
        unused
    }

    fn comments_in(&self, file: &File) -> Arc<[Comment]> {
        let known = self.comments.read().unwrap_or_else(PoisonError::into_inner).get(&file.pos(0)).cloned();
        known.unwrap_or_else(|| {
            let read = comments::read(file).into();
            Arc::clone(self.comments.write().unwrap_or_else(PoisonError::into_inner).entry(file.pos(0)).or_insert(read))
        })
    }
}

/// An address covers its instances, and a module's address all inside it.
fn names_resource(pattern: &str, address: &str) -> bool {
    ["", "[*", ".*"].iter().any(|ending| wildcard_match(&format!("{pattern}{ending}"), address))
}
