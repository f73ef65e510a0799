//! Programs that run another: prefixes such as `sudo`, shells, and runners such as `aws-vault`.

use super::Shell;
use super::clues::mentions_terraform;
use super::options::Options;
use super::world::{World, unknown};
use crate::guard::{Action, Plans, Program, UNKNOWN, listed, program_name};

/// A program, its options that take a value, and how many operands come before the command.
const PREFIXES: [(&str, &str, usize); 20] = [
    ("env", "-u --unset -C --chdir -S --split-string -P", 0),
    ("sudo", "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -r -t -T -U", 0),
    ("doas", "-u -C", 0),
    ("time", "-f --format -o --output", 0),
    ("nohup", "", 0),
    ("exec", "-a", 0),
    ("nice", "-n --adjustment", 0),
    ("ionice", "-c -n --class --classdata", 0),
    ("timeout", "-s --signal -k --kill-after", 1),
    ("gtimeout", "-s --signal -k --kill-after", 1),
    ("stdbuf", "-i -o -e", 0),
    ("setsid", "", 0),
    ("unbuffer", "", 0),
    ("caffeinate", "-t -w", 0),
    ("chronic", "", 0),
    ("busybox", "", 0),
    ("noglob", "", 0),
    ("taskset", "", 1),
    ("xargs", "-I -J -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file", 0),
    ("hardpan", "--policy --context --audit --format", 1),
];
pub(super) const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish";
/// Programs that run a command found somewhere among their arguments, perhaps as one string.
const RUNNERS: &str = "aws-vault assume granted saml2aws aws-okta awsudo aws-sso chamber doppler op dotenv dotenvx direnv \
    envchain sops infisical mise asdf tenv nix nix-shell devbox uv uvx poetry pipenv npx bundle watch parallel script su \
    runuser flock strace ltrace unshare retry tmux screen pwsh powershell cmd wsl";
/// Runners whose command sees other files than the guard does.
const REMOTE: &str = "ssh docker podman nerdctl docker-compose kubectl chroot";
/// Programs whose arguments are data, even after `--`.
const READERS: &str = "git gh grep egrep fgrep rg ag ack ls rm mv cp ln touch mkdir man tldr sed awk jq wc head tail diff echo printf cat \
    tee less tree du tar zip which whereis pgrep logger say cowsay notify-send pytest";

impl Shell {
    pub(super) fn program(&mut self, world: World, words: &[String]) -> Vec<World> {
        let Some((path, arguments)) = words.split_first() else { return world.after_anything() };
        let name = program_name(path);
        if Program::of(path).is_some() {
            return self.terraform(world, words, Plans::Unread);
        }
        let run = |shell: &mut Self, world: World| match name.as_str() {
            _ if name.contains(UNKNOWN) => shell.unknown_program(world, words),
            _ if path.contains('/') && world.disk.files.contains_key(&world.path(path)) => {
                shell.interpreter(world, words)
            }
            "tfenv" | "tofuenv" | "tgenv" if arguments.first().is_some_and(|word| word == "exec") => {
                let program = name.trim_end_matches("env").to_owned();
                shell.program(world, &[&[program], &arguments[1..]].concat())
            }
            "atmos" => shell.atmos(world, arguments),
            "make" | "gmake" => [shell.make(&world, arguments), shell.unlisted(world, arguments)].concat(),
            "find" | "fd" => shell.find(world, arguments),
            name if listed(SHELLS, name) => shell.interpreter(world, arguments),
            name if listed(RUNNERS, name) || listed(REMOTE, name) => shell.runner(world, name, arguments),
            name => match PREFIXES.iter().find(|(prefix, ..)| *prefix == name) {
                Some(&(_, valued, skipped)) => shell.prefixed(world, name, Options::split(arguments, valued, skipped)),
                None if listed(READERS, name) => world.after_anything(),
                None => [shell.executable(&world, path, arguments), shell.unlisted(world, arguments)].concat(),
            },
        };
        self.nested(world, |shell, world| shell.apart(world, run))
    }

    /// Any program may be a wrapper: of what follows `--`, or of words that spell out an apply or a destroy.
    pub(super) fn unlisted(&mut self, world: World, arguments: &[String]) -> Vec<World> {
        let after_dashes = arguments.iter().position(|word| word == "--").map(|at| at + 1);
        let is_spelled_out = |at: &usize| {
            Program::of(&arguments[*at]).is_some() && {
                let (_, command) = self.invocation(&world, &arguments[*at..]);
                command.verb.starts_with("apply") || command.action == Action::Destroy && !command.verb.is_empty()
            }
        };
        let start = after_dashes.filter(|at| self.is_command(&world, &arguments[*at..]));
        match start.or_else(|| (0..arguments.len()).find(is_spelled_out)) {
            Some(at) => self.program(world, &arguments[at..]),
            None => world.after_anything(),
        }
    }

    /// Whether these words are surely a command that leads to Terraform, rather than names that mention it.
    fn is_command(&self, world: &World, words: &[String]) -> bool {
        let Some(name) = words.first().map(|path| program_name(path)) else { return false };
        if Program::of(&name).is_some() {
            let (_, command) = self.invocation(world, words);
            return !command.verb.is_empty() || command.action == Action::Destroy;
        }
        // `exec` is the runner's own subcommand.
        listed(SHELLS, &name)
            || name == "atmos" && words.iter().any(|word| word == "-s" || word.starts_with("--stack"))
            || name != "exec" && PREFIXES.iter().any(|(prefix, ..)| *prefix == name)
    }

    fn interpreter(&mut self, mut world: World, arguments: &[String]) -> Vec<World> {
        let options = Options::split(arguments, "-o +o -O --rcfile --init-file", 0);
        let has = |letter| options.has_letter(&[letter]);
        let (text, parameters) = match options.command {
            _ if has('n') => return world.after_anything(),
            [text, rest @ ..] if has('c') => (Some(text.clone()), rest.get(1..).unwrap_or_default()),
            [file, rest @ ..] if !has('s') && file != "/dev/stdin" => match world.disk.files.get(&world.path(file)) {
                Some(text) => (Some(text.clone()), rest),
                None => return [self.script_file(&world, file, rest, has('e')), world.after_anything()].concat(),
            },
            rest => (world.input.take(), rest),
        };
        let world = world.of_child(parameters);
        let Some(text) = text else { return world.after_anything() };
        // A `return` in the new shell leaves no function of this one.
        let callers = std::mem::take(&mut self.process.callers);
        let worlds = self.script(world, &text);
        self.process.callers = callers;
        worlds
    }

    fn prefixed(&mut self, mut world: World, name: &str, options: Options) -> Vec<World> {
        let mut command = options.command.to_vec();
        match name {
            "hardpan" => return self.guarded(world, &options),
            "xargs" => return self.xargs(world, &options),
            "env" | "sudo" => {
                for (option, value) in &options.given {
                    match (name, *option) {
                        ("env", "-i" | "-" | "--ignore-environment") => world = world.without_variables(),
                        ("env", "-u" | "--unset") => world.unset(value),
                        ("env", "-C") | ("sudo", "-D") | (_, "--chdir") => world.directory = world.path(value),
                        ("env", "-S" | "--split-string") => {
                            drop(command.splice(..0, shlex::split(value).unwrap_or_default()))
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        let settings: Vec<_> = command.iter().map_while(|word| word.split_once('=')).collect();
        // Whether sudo passes variables on is for its own settings to say.
        let may_clear = name == "sudo" && !options.has(&["-E", "--preserve-env"]);
        let worlds = may_clear.then(|| world.clone().without_variables()).into_iter().chain([world]).collect();
        self.each(worlds, |shell, mut world| {
            settings
                .iter()
                .for_each(|(name, value)| world.set(name, vec![(*value).to_owned()], true, &shell.inherited));
            shell.program(world, &command[settings.len()..])
        })
    }

    fn xargs(&mut self, mut world: World, options: &Options) -> Vec<World> {
        let input = world.input.take().filter(|_| !options.has(&["-a", "--arg-file"])).unwrap_or_else(unknown);
        let placeholder = options.given.iter().find_map(|(name, value)| match *name {
            "-I" | "-J" | "-i" | "--replace" => Some(if value.is_empty() { "{}" } else { value }),
            _ => None,
        });
        let with =
            |more: Vec<&str>| options.command.iter().map(String::as_str).chain(more).map(str::to_owned).collect();
        let commands: Vec<Vec<String>> = match placeholder {
            _ if options.command.is_empty() => Vec::new(),
            Some(mark) => input
                .lines()
                .map(|line| options.command.iter().map(|word| word.replace(mark, line)).collect())
                .collect(),
            None if options.has(&["-n", "-L", "--max-args"]) => {
                let items = || input.split_whitespace();
                items().map(|item| with(vec![item])).chain([with(items().collect())]).collect()
            }
            None => vec![with(input.split_whitespace().collect())],
        };
        self.in_turn(world, commands.into_iter().map(|command| (false, command)))
    }

    fn find(&mut self, world: World, arguments: &[String]) -> Vec<World> {
        let commands = arguments.split(|word| word == ";" || word == "+").filter_map(|clause| {
            let at = clause.iter().position(|word| listed("-exec -execdir -ok -okdir -x --exec", word))?;
            let found = |word: &String| word.replace("{}", &format!("./{UNKNOWN}")).replace("{//}", &unknown());
            Some((clause[at].ends_with("dir"), clause[at + 1..].iter().map(found).collect()))
        });
        self.in_turn(world, commands)
    }

    /// Runs commands one after another, each with whether it runs in a folder that is not known.
    fn in_turn(&mut self, world: World, commands: impl Iterator<Item = (bool, Vec<String>)>) -> Vec<World> {
        commands.fold(world.after_anything(), |worlds, (is_elsewhere, command)| {
            self.each(worlds, |shell, mut world| {
                if is_elsewhere {
                    world.directory.push(unknown());
                }
                shell.program(world, &command)
            })
        })
    }

    fn runner(&mut self, mut world: World, name: &str, arguments: &[String]) -> Vec<World> {
        if listed(REMOTE, name) {
            world.directory.push(unknown());
        }
        for (at, word) in arguments.iter().enumerate() {
            let takes_data = listed(READERS, word) || word.starts_with("python") || word == "node";
            if takes_data && !arguments[at..].iter().any(|later| later == "--") {
                break;
            }
            // An image is named for its program, as in `hashicorp/terraform:1.9`.
            let program = word.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or_default();
            // Before `--`, a script's name may be the argument of a linter.
            let is_local = at > 0 && arguments[at - 1] == "--" && (word == "make" || word.starts_with("./"));
            let is_local = is_local && self.enters(word);
            let program = if is_local { word } else { program };
            let command: Vec<_> = [program.to_owned()].into_iter().chain(arguments[at + 1..].iter().cloned()).collect();
            let is_script = word.contains(char::is_whitespace) && mentions_terraform(word);
            if !is_script && !is_local && !self.is_command(&world, &command) {
                match word.split_once('=') {
                    Some((variable, value)) if variable.starts_with("TF_") => {
                        world.set(variable, vec![value.to_owned()], true, &self.inherited);
                    }
                    _ => {}
                }
                continue;
            }
            if name.contains("aws") || listed("assume granted", name) {
                world.set("AWS_VAULT", vec![arguments[..at].join(" ")], true, &self.inherited);
            }
            return if is_script {
                self.script(world, &arguments[at..].join(" "))
            } else {
                self.program(world, &command)
            };
        }
        match world.input.take().filter(|_| name == "ssh") {
            Some(script) => self.script(world, &script),
            None => world.after_anything(),
        }
    }
}
