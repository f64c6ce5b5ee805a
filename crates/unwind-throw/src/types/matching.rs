//! Whether a catch clause takes a thrown type, and why.
//!
//! Source: C++ [except.handle], as libstdc++'s `__do_catch` functions carry it out.

use std::collections::{HashMap, HashSet};

use unwind_protocol::Text;

use super::{CONST, NOEXCEPT, Shape, Type, damage};
use crate::verdict::Doubt;
use crate::world::World;

/// Bases of bases, or pointers to pointers.
const MAX_DEPTH: usize = 256;
/// The bases of one class, counting each as often as it is inherited.
const MAX_SUBOBJECTS: usize = 20_000;

/// With `transaction_safe`, the flags that a conversion may drop and may not add.
const FUNCTION_FLAGS: u32 = NOEXCEPT | 0x20;

pub(crate) struct Match {
    pub is_taken: bool,
    pub why: Text,
}

fn taken(why: impl Into<Text>) -> Match {
    Match { is_taken: true, why: why.into() }
}

fn refused(why: impl Into<Text>) -> Match {
    Match { is_taken: false, why: why.into() }
}

fn between(first: &Type, words: &str, second: &Type) -> Text {
    Text::new().code(first.title()).plain(words).code(second.title())
}

/// How far into pointers a comparison has gone.
#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    /// Each pointer so far leads to something constant.
    is_const: bool,
}

/// The search of a class's bases for one class.
struct Upcast<'a> {
    wanted: &'a Type,
    /// Each subobject of that class, and whether a public path leads to it.
    found: HashMap<Subobject, bool>,
    path: Vec<Type>,
    visits: usize,
    /// The first base whose own bases are unknown.
    doubt: Option<Doubt>,
}

/// A virtual base is shared, so a subobject is known by the last one on the way to it, and by the
/// position of each base after that.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Subobject {
    shared: Option<String>,
    positions: Vec<usize>,
}

impl World<'_> {
    pub fn catches(&self, clause: &Type, thrown: &Type) -> Result<Match, Doubt> {
        self.compare(clause, thrown, Level { depth: 0, is_const: true })
    }

    fn compare(&self, clause: &Type, thrown: &Type, level: Level) -> Result<Match, Doubt> {
        let is_pointer = |of: &Type| of.name.starts_with(['P', 'M']);
        if clause.is(thrown) {
            Ok(taken(if level.depth == 0 {
                "the types are the same"
            } else {
                "it only adds qualifiers"
            }))
        } else if level.depth > MAX_DEPTH {
            Err(damage(thrown, &format!("points to itself, or through over {MAX_DEPTH} pointers")))
        } else if is_pointer(clause) && thrown.name == "Dn" {
            Ok(taken("nullptr converts to any pointer"))
        } else if is_pointer(clause) && is_pointer(thrown) {
            self.compare_pointers(clause, thrown, level)
        } else if !clause.is_user_defined() || !thrown.is_user_defined() {
            Ok(refused(
                between(thrown, " is not ", clause).plain(", and a handler converts no values"),
            ))
        } else if level.depth > 1 {
            Ok(refused("a pointer to a pointer is not converted to a base"))
        } else {
            self.upcast(clause, thrown)
        }
    }

    fn compare_pointers(&self, clause: &Type, thrown: &Type, level: Level) -> Result<Match, Doubt> {
        let (
            Shape::Pointer { flags: allowed, pointee: wanted, class: wanted_class },
            Shape::Pointer { flags, pointee, class },
        ) = (self.shape(clause)?, self.shape(thrown)?)
        else {
            return Err(damage(thrown, "or the clause's is named as a pointer, but is not one"));
        };

        let is_same_class = match (&wanted_class, &class) {
            (Some(wanted), Some(class)) => wanted.is(class),
            (wanted, class) => wanted.is_none() && class.is_none(),
        };
        let is_to_void = level.depth == 0 && class.is_none() && wanted.name == "v";
        Ok(if !is_same_class {
            refused("they do not point to members of the same class")
        } else if !level.is_const {
            refused("a qualifier may be added only below pointers that are all const")
        } else if allowed & FUNCTION_FLAGS & !flags != 0 {
            refused("the function pointed to is not noexcept")
        } else if flags & !FUNCTION_FLAGS & !allowed != 0 {
            refused(between(thrown, " would lose a qualifier as ", clause))
        } else if is_to_void && pointee.name.starts_with('F') {
            refused("a pointer to a function does not convert to void*")
        } else if is_to_void {
            taken("any pointer to an object converts to void*")
        } else {
            let level = Level { depth: level.depth + 1, is_const: allowed & CONST != 0 };
            return self.compare(&wanted, &pointee, level);
        })
    }

    fn upcast(&self, wanted: &Type, thrown: &Type) -> Result<Match, Doubt> {
        let mut search =
            Upcast { wanted, found: HashMap::new(), path: Vec::new(), visits: 0, doubt: None };
        search.visit(self, thrown, Subobject::default(), true)?;

        let found = Vec::from_iter(search.found.into_values());
        Ok(match (&found[..], search.doubt) {
            ([_, _, ..], _) => {
                let count = format!(": it is inherited {} times", found.len());
                refused(between(wanted, " is an ambiguous base of ", thrown).plain(count))
            }
            (_, Some(doubt)) => return Err(doubt),
            ([], _) => refused(between(wanted, " is not a base of ", thrown)),
            ([true], _) => taken(between(wanted, " is a public base of ", thrown)),
            ([false], _) => refused(between(wanted, " is a private or protected base of ", thrown)),
        })
    }

    /// Reads all that matching `of` could, so that a link carries it.
    pub fn read_whole(&self, of: &Type) {
        let (mut pending, mut seen) = (vec![of.clone()], HashSet::new());
        while let Some(next) = pending.pop().filter(|_| seen.len() < MAX_DEPTH) {
            match seen.insert(next.name.clone()).then(|| self.shape(&next)) {
                Some(Ok(Shape::Class(bases))) => {
                    pending.extend(bases.into_iter().map(|it| it.class))
                }
                Some(Ok(Shape::Pointer { pointee, .. })) => pending.push(pointee),
                _ => {}
            }
        }
    }
}

impl Upcast<'_> {
    fn visit(
        &mut self,
        world: &World,
        class: &Type,
        place: Subobject,
        is_public: bool,
    ) -> Result<(), Doubt> {
        self.visits += 1;
        if self.path.iter().any(|outer| outer.is(class)) {
            return Err(damage(class, "makes it a base of itself"));
        } else if self.path.len() == MAX_DEPTH || self.visits > MAX_SUBOBJECTS {
            let limits =
                format!("passes the limits of {MAX_DEPTH} levels and {MAX_SUBOBJECTS} bases");
            return Err(damage(&self.path[0], &limits));
        } else if self.wanted.is(class) {
            *self.found.entry(place).or_default() |= is_public;
            return Ok(());
        }

        let bases = match world.shape(class) {
            Ok(Shape::Class(bases)) => bases,
            Ok(_) => Vec::new(),
            Err(doubt) => {
                self.doubt.get_or_insert(doubt);
                Vec::new()
            }
        };

        self.path.push(class.clone());
        for (position, base) in bases.into_iter().enumerate() {
            let mut inner = place.clone();
            inner.positions.push(position);
            if base.is_virtual {
                inner = Subobject { shared: Some(base.class.name.clone()), positions: Vec::new() };
            }
            self.visit(world, &base.class, inner, is_public && base.is_public)?;
        }
        self.path.pop();
        Ok(())
    }
}
