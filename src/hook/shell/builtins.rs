//! Commands that change the shell itself, or whose output can be told.

use super::words::unescaped;
use super::world::{Status, Variable, World, unknown};
use super::{Shell, has_clue};

const LONGEST_SOURCED: u64 = 256 << 10;

impl Shell {
    /// A command by name: an alias, a function, a builtin or a program.
    pub(super) fn call(&mut self, mut world: World, words: &[String]) -> Vec<World> {
        let Some((name, arguments)) = words.split_first() else { return vec![world] };
        if let Some(text) = self.aliases.remove(name) {
            let parameters = std::mem::replace(&mut world.parameters, arguments.to_vec());
            let worlds = self.script(world, &format!("{text} \"$@\""));
            self.aliases.insert(name.clone(), text);
            return worlds.into_iter().map(|world| World { parameters: parameters.clone(), ..world }).collect();
        }
        let Some(body) = self.functions.get(name).cloned() else { return self.builtin(world, words) };
        let parameters = std::mem::replace(&mut world.parameters, arguments.to_vec());
        let outer = self.escaped.len();
        let mut worlds = self.compound(world, &body);
        worlds.extend(self.escaped.drain(outer..));
        worlds.into_iter().map(|world| World { parameters: parameters.clone(), ..world }).collect()
    }

    fn builtin(&mut self, mut world: World, words: &[String]) -> Vec<World> {
        let Some((name, arguments)) = words.split_first() else { return vec![world] };
        let (options, operands) =
            arguments.split_at(arguments.iter().take_while(|a| a.len() > 1 && a.starts_with('-')).count());
        let has = |letter| options.iter().any(|option| option.contains(letter));
        let first = operands.first().map(String::as_str);
        match name.as_str() {
            "cd" | "pushd" | "popd" => return self.change_directory(world, name, first),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                for operand in operands {
                    let (variable, value) = operand.split_once('=').map_or((&**operand, None), |(n, v)| (n, Some(v)));
                    let values =
                        value.map(|value| vec![value.to_owned()]).or_else(|| world.get(variable, &self.inherited));
                    world.set(
                        variable,
                        values.unwrap_or_else(|| vec![unknown()]),
                        name == "export" || has('x'),
                        &self.inherited,
                    );
                    if has('n') {
                        world.variables.entry(variable.to_owned()).or_default().is_exported = false;
                    }
                }
            }
            "unset" if has('f') => self.functions.retain(|function, _| !operands.contains(function)),
            "unset" => world.variables.extend(operands.iter().map(|name| (name.clone(), Variable::default()))),
            "read" | "mapfile" | "readarray" => {
                operands.iter().for_each(|name| world.set(name, vec![unknown()], false, &self.inherited));
                return vec![world.with(Status::Either)];
            }
            "set" if options.iter().any(|option| option == "--") => world.parameters = operands.to_vec(),
            "set" => {
                for (at, word) in arguments.iter().enumerate().filter(|(_, word)| word.starts_with(['-', '+'])) {
                    let names = |letter, long| {
                        word.contains(letter)
                            || word.ends_with('o') && arguments.get(at + 1).is_some_and(|next| next == long)
                    };
                    if names('a', "allexport") {
                        world.exports_all = word.starts_with('-');
                    }
                    if names('e', "errexit") {
                        world.exits_on_failure = word.starts_with('-');
                    }
                }
            }
            "shift" => drop(
                world.parameters.drain(..first.and_then(|n| n.parse().ok()).unwrap_or(1).min(world.parameters.len())),
            ),
            "alias" => {
                let pairs = operands.iter().filter_map(|operand| operand.split_once('='));
                self.aliases.extend(pairs.map(|(name, text)| (name.to_owned(), text.to_owned())));
            }
            "eval" => return self.script(world, &arguments.join(" ")),
            "trap" => drop(self.apart(world.clone(), |shell, world| shell.script(world, first.unwrap_or_default()))),
            "source" | "." => return self.source(world, first.unwrap_or_default()),
            "command" | "which" | "type" if name != "command" || has('v') || has('V') => {
                world.output += &format!("{}\n", first.unwrap_or_default());
                return vec![world.with(Status::Either)];
            }
            "command" | "builtin" => return self.nested(world, |shell, world| shell.builtin(world, operands)),
            "exit" => {
                self.exited.push(world.with(Status::Either));
                return Vec::new();
            }
            // Outside a function or a loop these fail and the line goes on, so both ways are followed.
            "return" | "break" | "continue" => {
                self.escaped.push(world.clone().with(Status::Either));
                return vec![world.with(Status::Either)];
            }
            "false" => return vec![world.with(Status::Failure)],
            "true" | ":" => {}
            "pwd" => world.output += &format!("{}\n", world.directory.display()),
            "echo" if has('e') => world.output += &(unescaped(&operands.join(" ")) + "\n"),
            "echo" => world.output += &(operands.join(" ") + "\n"),
            "printf" if options.is_empty() => world.output += &formatted(operands),
            "cat" | "tee" => self.copy(&mut world, name == "tee", operands, has('a')),
            _ => return self.program(world, words),
        }
        let may_fail = matches!(name.as_str(), "cat" | "tee" | "shift");
        vec![world.with(if may_fail { Status::Either } else { Status::Success })]
    }

    fn change_directory(&mut self, world: World, name: &str, operand: Option<&str>) -> Vec<World> {
        let mut moved = world.clone();
        moved.directory = match (name, operand) {
            ("cd", None) => world.path(&self.value(&world, "HOME")),
            ("cd", Some("-")) => world.path(&self.value(&world, "OLDPWD")),
            ("popd", _) | (_, None) => moved.pushed.pop().unwrap_or_else(|| world.path(&unknown())),
            (_, Some(folder)) => world.path(folder),
        };
        moved.previous_directory = Some(world.directory.clone());
        moved.pushed.extend((name == "pushd").then(|| world.directory.clone()));
        // An earlier command may yet make a folder that is missing now.
        let stayed = (!moved.directory.is_dir()).then(|| world.with(Status::Failure));
        [moved.with(Status::Success)].into_iter().chain(stayed).collect()
    }

    fn source(&mut self, world: World, name: &str) -> Vec<World> {
        let path = world.path(name);
        let on_disk = || {
            path.metadata().ok().filter(|file| file.is_file() && file.len() <= LONGEST_SOURCED)?;
            hardpan_iac::text::read(&path).ok().filter(|text| has_clue(text))
        };
        let piped = || world.input.clone().filter(|_| name == "/dev/stdin");
        let Some(text) = world.disk.files.get(&path).cloned().or_else(piped).or_else(on_disk) else {
            return world.after_anything();
        };
        let outer = self.escaped.len();
        let mut worlds = self.script(world, &text.replace("\r\n", "\n"));
        worlds.extend(self.escaped.drain(outer..));
        worlds
    }

    fn copy(&mut self, world: &mut World, is_tee: bool, files: &[String], appends: bool) {
        let read = |name: &String| world.disk.files.get(&world.path(name)).cloned().unwrap_or_else(unknown);
        let text = if is_tee || files.is_empty() {
            world.input.clone().unwrap_or_else(unknown)
        } else {
            files.iter().map(read).collect()
        };
        for name in files.iter().filter(|_| is_tee) {
            self.write(world, world.path(name), &text, appends);
        }
        world.output += &text;
    }
}

/// What `printf` prints, as far as `%s` goes.
fn formatted(operands: &[String]) -> String {
    let Some((format, values)) = operands.split_first() else { return String::new() };
    let format = unescaped(format);
    let slots = format.matches("%s").count();
    if slots == 0 || values.is_empty() {
        return format.replace('%', &unknown());
    }
    let round = |values: &[String]| values.iter().fold(format.clone(), |text, value| text.replacen("%s", value, 1));
    values.chunks(slots).map(round).collect()
}
