//! `tickreel account`

use std::{path::PathBuf, time::SystemTime};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use serde_json::{Value, json};
use tickreel_remote::{Account, Accounts, Role, SignInLink};

use crate::{
    attribution, console,
    failure::{Exit, Failure},
    layout,
    range::local_zone,
};

/// Where `serve` listens unless it is told otherwise.
const DEFAULT_SITE: &str = "http://127.0.0.1:8080";
/// The longest name.
const CELL_COLUMNS: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make an account, and print its sign-in link
    Add(AddArgs),
    /// List the accounts
    List(Common),
    /// Print a new sign-in link, as for someone who has forgotten their password
    Link(Named),
    /// Change what an account may do
    Role(RoleArgs),
    /// Remove an account, and end its sessions
    Revoke(Named),
}

#[derive(clap::Args)]
struct Common {
    /// The folder that `serve` has as --desk
    #[arg(long, value_name = "STATE_FOLDER")]
    desk: PathBuf,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Named {
    /// The account's name, of ASCII letters, digits and . _ - @ +
    name: String,
    /// Who does this, for the accounts' log [default: your user name]
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct AddArgs {
    #[command(flatten)]
    account: Named,
    /// A viewer sees everything at once, and a moderator also files cases
    #[arg(long, default_value = "viewer", value_parser = role(), ignore_case = true)]
    role: Role,
    /// Make no link, as for someone whom a proxy signs in
    #[arg(long)]
    no_link: bool,
}

#[derive(clap::Args)]
struct RoleArgs {
    #[command(flatten)]
    account: Named,
    /// A viewer sees everything at once, and a moderator also files cases
    #[arg(value_parser = role(), ignore_case = true)]
    role: Role,
}

fn role() -> impl TypedValueParser<Value = Role> {
    let role = |name: String| if name.eq_ignore_ascii_case("moderator") { Role::Moderator } else { Role::Viewer };
    PossibleValuesParser::new(["viewer", "moderator"]).map(role)
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    match &args.action {
        Action::Add(args) => add(args),
        Action::List(args) => list(args),
        Action::Link(args) => link(args),
        Action::Role(args) => set_role(args),
        Action::Revoke(args) => revoke(args),
    }
    .map(|()| Exit::Success)
}

impl Common {
    /// Only `add` may create the folder. For the others, a folder that is not there is a typing error.
    fn existing(&self) -> Result<Accounts, Failure> {
        if !self.desk.is_dir() {
            return Err(Failure::file(&self.desk, "there is no such folder; give the one that `serve` has as --desk"));
        }
        Accounts::open(&self.desk).map_err(Failure::usage)
    }

    fn print(&self, json: Value, lines: &[String]) -> Result<(), Failure> {
        if self.json { console::print_json(&json) } else { console::print_lines(lines) }
    }

    /// Prints `lines` and a link, or the link's account as JSON.
    fn print_link(&self, accounts: &Accounts, link: &SignInLink, mut lines: Vec<String>) -> Result<(), Failure> {
        let site = accounts.site_url().map_err(Failure::usage)?.unwrap_or_else(|| {
            console::warn_of(
                &self.desk,
                format_args!("no desk has been served from it, so the link assumes {DEFAULT_SITE}"),
            );
            DEFAULT_SITE.into()
        });
        let url = link.url(&site);
        let account = accounts.list().map_err(Failure::usage)?.into_iter().find(|it| it.name == link.name());
        let mut json = as_json(&account.ok_or_else(|| Failure::usage("the account has just been revoked"))?);
        json["link"] = json!(url);
        let until = local_zone().show(timestamp(link.expires()));
        lines.extend([format!("Give {} this sign-in link, which works once, until {until}:", link.name()), url]);
        self.print(json, &lines)
    }
}

impl Named {
    fn author(&self) -> String {
        attribution::who(self.by.as_deref()).filter(|name| !name.is_empty()).unwrap_or_else(|| "unknown user".into())
    }
}

fn add(args: &AddArgs) -> Result<(), Failure> {
    let Named { name, common, .. } = &args.account;
    let by = args.account.author();
    let accounts = Accounts::open(&common.desk).map_err(Failure::usage)?;
    let account = accounts.add(name, args.role, &by).map_err(Failure::usage)?;
    let lines = vec![format!("Added {name} as a {}.", account.role)];
    if args.no_link {
        return common.print(as_json(&account), &lines);
    }
    common.print_link(&accounts, &accounts.link(name, &by).map_err(Failure::usage)?, lines)
}

fn list(args: &Common) -> Result<(), Failure> {
    let accounts = args.existing()?.list().map_err(Failure::usage)?;
    let zone = local_zone();
    let row = |account: &Account| {
        [
            account.name.clone(),
            account.role.to_string(),
            zone.show(timestamp(account.added)),
            if account.has_password { "set" } else { "none" }.into(),
            account.sessions.to_string(),
            account.link_expires.map_or("-".into(), |time| zone.show(timestamp(time))),
        ]
    };
    let heading = ["Name", "Role", "Added", "Password", "Sessions", "Link expires"];
    let lines = if accounts.is_empty() {
        vec!["There are no accounts.".into()]
    } else {
        layout::columns(heading, accounts.iter().map(row), CELL_COLUMNS)
    };
    args.print(json!({ "accounts": Vec::from_iter(accounts.iter().map(as_json)) }), &lines)
}

fn link(args: &Named) -> Result<(), Failure> {
    let accounts = args.common.existing()?;
    let link = accounts.link(&args.name, &args.author()).map_err(Failure::usage)?;
    args.common.print_link(&accounts, &link, Vec::new())
}

fn set_role(args: &RoleArgs) -> Result<(), Failure> {
    let Named { name, common, .. } = &args.account;
    let account = common.existing()?.set_role(name, args.role, &args.account.author()).map_err(Failure::usage)?;
    common.print(as_json(&account), &[format!("{} is now a {}.", account.name, account.role)])
}

fn revoke(args: &Named) -> Result<(), Failure> {
    let account = args.common.existing()?.revoke(&args.name, &args.author()).map_err(Failure::usage)?;
    args.common.print(as_json(&account), &[format!("Revoked {}, who is signed out everywhere.", account.name)])
}

fn as_json(account: &Account) -> Value {
    json!({
        "name": account.name,
        "role": account.role,
        "added": timestamp(account.added).to_string(),
        "has_password": account.has_password,
        "sessions": account.sessions,
        "link_expires": account.link_expires.map(|time| timestamp(time).to_string()),
    })
}

fn timestamp(time: SystemTime) -> Timestamp {
    time.try_into().unwrap_or_default()
}
