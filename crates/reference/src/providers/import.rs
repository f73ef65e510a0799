//! Stores the schemas that `terraform providers schema -json` printed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hardpan_schemas::providers::{FORMAT, Header, Library, built_in};
use hardpan_schemas::version::Version;
use hardpan_syntax::{Pos, cut, hcl, text, write};

use super::dump::{Dump, Provider};
use super::{Listed, Listing, Problem};

const LOCK_FILE: &str = ".terraform.lock.hcl";
const NOT_A_DUMP: &str = "it is not what `terraform providers schema -json` prints";

pub struct Request {
    pub text: String,
    /// Each is `1.2.3`, or `NAME=1.2.3` where there are several providers.
    pub releases: Vec<String>,
    /// Where to look for a lock file, in order.
    pub folders: Vec<PathBuf>,
}

/// Imports each provider whose release is known. The others are in the listing's `errors`.
pub fn run(request: &Request, library: &Library) -> Result<Listing> {
    let dump = parse(&request.text)?;
    let folder = library.folder();
    let folder = folder.context("this user has no data folder: set HARDPAN_DATA_DIR")?;

    let sources: Vec<_> = dump
        .provider_schemas
        .keys()
        .map(|address| source_of(address))
        .collect();
    let given = given_releases(&request.releases, &sources)?;

    let mut listing = Listing {
        folder: Some(folder.to_owned()),
        ..Listing::default()
    };
    for ((source, provider), given) in sources
        .iter()
        .zip(dump.provider_schemas.values())
        .zip(given)
    {
        let mut folders = request.folders.iter();
        let release = given.or_else(|| folders.find_map(|folder| locked_release(folder, source)));

        if let Err(error) = store(provider, source, release, library, &mut listing) {
            listing.errors.push(Problem {
                subject: source.clone(),
                message: format!("{error:#}"),
            });
        }
    }
    Ok(listing)
}

fn parse(text: &str) -> Result<Dump> {
    // serde's own message can quote the input, which may be a state file with secrets.
    let mut dump: Dump = match serde_json::from_str(text) {
        Ok(dump) => dump,
        Err(_) if text.trim().is_empty() => bail!("it is empty"),
        Err(error) if error.is_eof() => bail!("its JSON is cut short"),
        Err(error) => bail!(
            "{NOT_A_DUMP} (line {}, column {})",
            error.line(),
            error.column()
        ),
    };
    ensure!(
        matches!(dump.format_version.split('.').next(), Some("0" | "1")),
        "its `format_version` is later than this hardpan reads"
    );

    // Terraform's own provider has no releases.
    dump.provider_schemas
        .remove("terraform.io/builtin/terraform");
    ensure!(
        !dump.provider_schemas.is_empty(),
        "it holds no provider; give what `terraform providers schema -json` prints after `terraform init`"
    );
    Ok(dump)
}

/// `hashicorp/aws`, from an address in any registry. Terraform 0.12 wrote the name alone.
fn source_of(address: &str) -> String {
    const MAX_ADDRESS_BYTES: usize = 200;

    let mut parts = cut::start(address, MAX_ADDRESS_BYTES).rsplit('/');
    let name = parts.next().unwrap_or_default();
    format!("{}/{name}", parts.next().unwrap_or("hashicorp")).to_ascii_lowercase()
}

fn name_in(source: &str) -> &str {
    source.rsplit('/').next().unwrap_or(source)
}

/// The release that the user gave for each source.
fn given_releases(given: &[String], sources: &[String]) -> Result<Vec<Option<Version>>> {
    let mut releases = vec![None; sources.len()];
    for text in given {
        let (position, number) = match text.split_once('=') {
            Some((name, number)) => {
                let mut sources = sources.iter();
                let is_named =
                    |source: &String| name_in(source) == name || *source == source_of(name);
                (sources.position(is_named), number)
            }
            None => ((sources.len() == 1).then_some(0), text.as_str()),
        };
        let position = position.with_context(|| {
            format!(
                "it holds {}; name one, as in `--release {}=1.2.3`",
                sources.join(", "),
                name_in(&sources[0])
            )
        })?;
        let release =
            Version::parse(number).context("`--release` takes three numbers, such as 1.2.3")?;
        releases[position] = Some(release);
    }
    Ok(releases)
}

fn locked_release(folder: &Path, source: &str) -> Option<Version> {
    let text = text::read(&folder.join(LOCK_FILE)).ok()?;
    let body = hcl::parse(&text, Pos::NONE).ok()?.body;

    let mut providers = body.blocks_of("provider");
    let provider = providers.find(|block| source_of(block.label(0)) == source)?;
    Version::parse(provider.body.expr("version")?.as_str()?)
}

fn store(
    provider: &Provider,
    source: &str,
    release: Option<Version>,
    library: &Library,
    listing: &mut Listing,
) -> Result<()> {
    let name = name_in(source);
    let release = release.with_context(|| {
        format!(
            "the schema does not say which release it is from, and no {LOCK_FILE} beside it or in this folder does; \
             give `--release {name}=1.2.3` with the number that `terraform version` prints"
        )
    })?;
    let mut built_in = built_in().iter();
    if built_in.any(|schema| schema.header.source == source && schema.header.release == release) {
        listing.notes.push(format!(
            "{source} {release} is built in, so it was not imported."
        ));
        return Ok(());
    }

    let header = Header {
        format: FORMAT,
        provider: name.into(),
        source: source.into(),
        release,
        newer_release: None,
        functions: provider.functions.keys().map(Into::into).collect(),
    };
    let file = library.file_for(&header).filter(|_| !name.is_empty());
    let file = file.context("that is no provider's address")?;
    let lines = provider.to_lines(&header)?;
    write::replace(&file, lines.as_bytes())
        .with_context(|| format!("cannot write {}", file.display()))?;

    // It is listed as scans will read it.
    for import in library.imports_of(source) {
        if import.file == file {
            let schema = import.schema.map_err(anyhow::Error::msg)?;
            listing.providers.push(Listed::new(&schema));
        }
    }
    Ok(())
}
