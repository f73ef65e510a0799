//! The host toolset. Replies are cut to a model's budget here; the work is in `hardpan_host`.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use hardpan_host::inventory::{self, Connection, Handles, Ssh, Summary, Target};
use hardpan_host::{Store, advisory, cce, compliance, cves, playbook};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::server::Toolset;
use crate::server::tool::{Call, Tool};

/// What a model sees of an advisory's longer lists, and of one text.
const LIST_ITEMS: usize = 8;
const TEXT_BYTES: usize = 1_500;

static HANDLES: LazyLock<Handles> = LazyLock::new(Handles::default);

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// How many of `items` fit in `bytes`. At least one does, so that paging always advances.
fn fitting<T: Serialize>(items: &[T], bytes: usize) -> usize {
    let mut used = 0;
    let fits = |item: &&T| {
        used += size(item) + 1;
        used <= bytes
    };
    items.iter().take_while(fits).count().max(1).min(items.len())
}

fn shorten(text: &mut String) {
    if text.len() > TEXT_BYTES {
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        text.push('…');
    }
}

pub struct InventoryHost;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InventoryRequest {
    /// An SSH host or alias from ~/.ssh/config. Its key must already be known.
    host: Option<String>,
    user: Option<String>,
    port: Option<u16>,
    /// The address to connect to, if `host` is only a name.
    hostname: Option<String>,
    identity_file: Option<PathBuf>,
    /// In place of `host`: an unpacked image, or an inventory saved as JSON.
    #[serde(alias = "path", alias = "inventory")]
    rootfs: Option<PathBuf>,
}

impl Tool for InventoryHost {
    const NAME: &str = "inventory_host";
    const DESCRIPTION: &str = "Read a Linux host's distribution, packages and kernel: over SSH, from an unpacked image, \
        or this machine with no arguments. Changes nothing. Returns a handle for check_cves and generate_playbook.";
    const TOOLSET: Toolset = Toolset::Host;
    const OPEN_WORLD: bool = true;
    type Request = InventoryRequest;
    type Reply = Summary;

    fn call(request: InventoryRequest, call: &Call) -> Result<Summary> {
        let InventoryRequest { host, user, port, hostname, identity_file, rootfs } = request;
        let admit = |path: PathBuf| call.roots.admit(&path).map(|admitted| admitted.path);
        let target = match (host.or_else(|| hostname.clone()), rootfs) {
            (Some(_), Some(_)) => bail!("give `host` or `rootfs`, not both"),
            (Some(host), None) => {
                let identity_file = identity_file.map(admit).transpose()?;
                Target::Ssh(Ssh { host, user, port, hostname, identity_file }, Connection::default())
            }
            (None, path) => {
                ensure!(user.is_none() && port.is_none() && identity_file.is_none(), "SSH arguments need `host`");
                path.map(admit).transpose()?.map_or(Target::Local, Target::Path)
            }
        };
        HANDLES.remember(inventory::take(&target)?)
    }
}

pub struct CheckCves;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CvesRequest {
    /// From inventory_host.
    #[serde(alias = "inventory")]
    handle: String,
    #[serde(flatten)]
    query: cves::Request,
    /// The `next_offset` of the page before.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct CvesPage {
    #[serde(flatten)]
    report: cves::Reply,
    next_offset: Option<usize>,
}

impl Tool for CheckCves {
    const NAME: &str = "check_cves";
    const DESCRIPTION: &str = "Match an inventory against the imported feeds. Lists fixable CVEs, known-exploited first, \
        then by EPSS, and counts the rest. The status \"not checked\" means no data, never clean.";
    const TOOLSET: Toolset = Toolset::Host;
    type Request = CvesRequest;
    type Reply = CvesPage;

    fn call(request: CvesRequest, call: &Call) -> Result<CvesPage> {
        let mut report = cves::check(&Store::locate()?, &*HANDLES.recall(&request.handle)?, &request.query)?;
        report.notes.iter_mut().for_each(shorten);
        let mut matches: Vec<_> = report.matches.drain(..).skip(request.offset).collect();
        let count = fitting(&matches, call.reply_bytes().saturating_sub(size(&report) + 32));
        let next_offset = (count < matches.len()).then_some(request.offset.saturating_add(count));
        matches.truncate(count);
        Ok(CvesPage { report: cves::Reply { matches, ..report }, next_offset })
    }
}

pub struct GetAdvisory;

#[derive(Serialize, JsonSchema)]
pub struct AdvisoryPage {
    #[serde(flatten)]
    reply: advisory::Reply,
    /// IDs that did not fit in this reply.
    ask_again: Vec<String>,
}

impl Tool for GetAdvisory {
    const NAME: &str = "get_advisory";
    const DESCRIPTION: &str = "Description, CVSS, CWE, first references, EPSS and KEV for CVEs, from the imported \
        feeds. Call again for any IDs in `ask_again`.";
    const TOOLSET: Toolset = Toolset::Host;
    type Request = advisory::Request;
    type Reply = AdvisoryPage;

    fn call(request: advisory::Request, call: &Call) -> Result<AdvisoryPage> {
        let mut reply = advisory::get(&Store::locate()?, &request)?;
        let mut advisories = std::mem::take(&mut reply.advisories);
        for advisory in &mut advisories {
            advisory.description.iter_mut().for_each(shorten);
            advisory.references.truncate(LIST_ITEMS);
            advisory.records.truncate(LIST_ITEMS);
        }
        let count = fitting(&advisories, call.reply_bytes().saturating_sub(size(&reply) + size(&request.ids) + 16));
        let ask_again = advisories.drain(count..).map(|advisory| advisory.id).collect();
        Ok(AdvisoryPage { reply: advisory::Reply { advisories, ..reply }, ask_again })
    }
}

pub struct MapCompliance;

impl Tool for MapCompliance {
    const NAME: &str = "map_compliance";
    const DESCRIPTION: &str = "Map a Linux hardening area to CIS and DISA STIG subject areas, Ansible roles, and ATT&CK \
        techniques and mitigations. Read a topic's page with get_guidance(id).";
    const TOOLSET: Toolset = Toolset::Host;
    type Request = compliance::Request;
    type Reply = compliance::Reply;

    fn call(request: compliance::Request, call: &Call) -> Result<compliance::Reply> {
        let mut reply = compliance::map(&request)?;
        let count = fitting(&reply.topics, call.reply_bytes() - TEXT_BYTES);
        reply.areas.extend(reply.topics.drain(count..).map(|topic| topic.area().to_owned()));
        Ok(reply)
    }
}

pub struct LookupCce;

impl Tool for LookupCce {
    const NAME: &str = "lookup_cce";
    const DESCRIPTION: &str = "Find Common Configuration Enumeration entries by platform, keyword or ID in the imported \
        exports. With no arguments, lists the platforms. Page with `offset` up to `total`.";
    const TOOLSET: Toolset = Toolset::Host;
    type Request = cce::Request;
    type Reply = cce::Reply;

    fn call(request: cce::Request, call: &Call) -> Result<cce::Reply> {
        let mut reply = cce::lookup(&Store::locate()?, &request)?;
        reply.entries.iter_mut().flat_map(|entry| entry.fields.values_mut()).for_each(shorten);
        let count = fitting(&reply.entries, call.reply_bytes().saturating_sub(size(&reply.platforms) + 64));
        reply.entries.truncate(count);
        Ok(reply)
    }
}

pub struct GeneratePlaybook;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlaybookRequest {
    /// From inventory_host. Leave it out for `areas` alone.
    #[serde(alias = "inventory")]
    handle: Option<String>,
    #[serde(flatten)]
    wishes: playbook::Request,
}

impl Tool for GeneratePlaybook {
    const NAME: &str = "generate_playbook";
    const DESCRIPTION: &str = "Write an Ansible playbook that upgrades the packages with fixable CVEs and refers to \
        hardening roles. It is for a person to review: nothing is run.";
    const TOOLSET: Toolset = Toolset::Host;
    type Request = PlaybookRequest;
    type Reply = playbook::Reply;

    /// The one reply that is not cut, because part of a playbook is of no use.
    fn call(request: PlaybookRequest, _: &Call) -> Result<playbook::Reply> {
        let inventory = request.handle.map(|handle| HANDLES.recall(&handle)).transpose()?;
        playbook::generate(&Store::locate()?, inventory.as_deref(), &request.wishes)
    }
}
