//! Reads `type_info` objects.
//!
//! Source: Itanium C++ ABI, "Run-Time Type Information".
//!
//! An object's kind is the class of its virtual table, which a stripped file still names: the
//! table points at a `type_info` of its own. A type is its mangled name, so one whose object is in
//! a missing file can still be compared, though not taken apart.

mod catalog;
mod matching;
mod spelling;

use unwind_core::demangle;
use unwind_protocol::Text;

pub(crate) use self::catalog::Catalog;
pub(crate) use self::matching::Match;
use crate::verdict::Doubt;
use crate::world::{Pointed, World};

const MAX_BASES: u32 = 1024;

pub(crate) const CONST: u32 = 1;
const VOLATILE: u32 = 2;
const RESTRICT: u32 = 4;
const NOEXCEPT: u32 = 0x40;

#[derive(Clone, Debug)]
pub(crate) struct Type {
    /// Mangled.
    pub name: String,
    /// It has internal linkage, and is the same only as itself.
    is_local: bool,
    pub address: Option<u64>,
}

enum Shape {
    /// Nothing converts it.
    Plain,
    Class(Vec<Base>),
    /// With a class, it is a pointer to a member.
    Pointer {
        flags: u32,
        pointee: Type,
        class: Option<Type>,
    },
}

struct Base {
    class: Type,
    is_virtual: bool,
    is_public: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    NoBase,
    OneBase,
    Bases,
    Pointer,
    MemberPointer,
}

impl Type {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), is_local: false, address: None }
    }

    /// As a programmer writes it.
    pub fn title(&self) -> String {
        let symbol = format!("_ZTI{}", self.name);
        demangle(&symbol).strip_prefix("typeinfo for ").unwrap_or(&self.name).to_owned()
    }

    fn is(&self, other: &Self) -> bool {
        self.name == other.name && (!self.is_local || self.address == other.address)
    }

    /// A class or an enumeration.
    fn is_user_defined(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_digit() || matches!(c, 'N' | 'S' | 'Z' | '$'))
    }

    /// All that the mangling says of a type that is not user-defined.
    fn shape_by_name(&self) -> Option<Shape> {
        let Some(mut rest) = self.name.strip_prefix('P') else {
            let is_plain = !self.is_user_defined() && !self.name.starts_with('M');
            return is_plain.then_some(Shape::Plain);
        };

        let mut flags = 0;
        for (mark, flag) in [("r", RESTRICT), ("V", VOLATILE), ("K", CONST), ("Do", NOEXCEPT)] {
            if let Some(after) = rest.strip_prefix(mark) {
                (rest, flags) = (after, flags | flag);
            }
        }
        Some(Shape::Pointer { flags, pointee: Self::named(rest), class: None })
    }
}

impl Kind {
    /// Given the mangled name of the class that the object belongs to.
    fn of_class(name: &str) -> Option<Self> {
        // libstdc++ derives a class of its own for `std::ios_base::failure`.
        if name == "St19__iosfail_type_info" {
            return Some(Self::OneBase);
        }
        let own = name.strip_prefix("N10__cxxabiv1")?.strip_suffix("_type_infoE")?;
        Some(match own.trim_start_matches(|c: char| c.is_ascii_digit()) {
            "__class" => Self::NoBase,
            "__si_class" => Self::OneBase,
            "__vmi_class" => Self::Bases,
            "__pointer" => Self::Pointer,
            "__pointer_to_member" => Self::MemberPointer,
            "__fundamental" | "__array" | "__function" | "__enum" => Self::Plain,
            _ => return None,
        })
    }
}

impl World<'_> {
    /// `None` if there is no `type_info` object at `object`, or it cannot be told.
    pub fn kind_at(&self, object: u64) -> Option<Kind> {
        let table = self.pointer_at(object);
        let of_symbol = |symbol: &str| Kind::of_class(symbol.strip_prefix("_ZTV")?);
        table.symbol.as_deref().and_then(of_symbol).or_else(|| {
            let table = table.address?;
            let start = self.words_on(table, -2);
            self.reads.borrow_mut().insert((start, 0));

            self.symbol_at(start).as_deref().and_then(of_symbol).or_else(|| {
                let class = self.type_of(self.pointer_at(self.words_on(table, -1)))?;
                Kind::of_class(&class.name)
            })
        })
    }

    /// The type whose object is pointed to, if at least its name can be had.
    pub fn type_of(&self, Pointed { address, symbol }: Pointed) -> Option<Type> {
        let stored = address.and_then(|object| {
            self.reads.borrow_mut().insert((object, 0));
            let name = self.pointer_at(self.words_on(object, 1));
            let by_symbol = || Some(name.symbol?.strip_prefix("_ZTS")?.to_owned());
            name.address.and_then(|text| self.string_at(text)).or_else(by_symbol)
        });
        let is_mangled = |name: &String| {
            !name.is_empty() && name.bytes().all(|byte| byte > b' ' && byte != 0x7f)
        };

        let by_symbol = || Some(symbol?.strip_prefix("_ZTI")?.to_owned());
        let name = stored.filter(is_mangled).or_else(by_symbol)?;
        let bare = name.trim_start_matches('*');
        Some(Type { name: bare.to_owned(), is_local: bare != name, address })
    }

    /// The type at `address`, if there is good reason to think that one is there.
    pub fn sure_type_at(&self, address: u64) -> Option<Type> {
        self.attempt(|| {
            let pointed = self.pointed(address);
            let is_named = pointed.symbol.as_ref().is_some_and(|name| name.starts_with("_ZTI"));
            (is_named || self.kind_at(address).is_some()).then(|| self.type_of(pointed))?
        })
    }

    fn shape(&self, of: &Type) -> Result<Shape, Doubt> {
        let object = of.address.or_else(|| self.object_named(&of.name));
        let Some((object, kind)) = object.and_then(|at| Some((at, self.kind_at(at)?))) else {
            return of.shape_by_name().ok_or_else(|| self.unreadable(of, object));
        };

        let damaged = || damage(of, "cannot be read to its end");
        let field = |index| self.words_on(object, index);
        let type_in = |slot| self.type_of(self.pointer_at(slot)).ok_or_else(damaged);
        Ok(match kind {
            Kind::Plain => Shape::Plain,
            Kind::NoBase => Shape::Class(Vec::new()),
            Kind::OneBase => {
                let class = type_in(field(2))?;
                Shape::Class(vec![Base { class, is_virtual: false, is_public: true }])
            }
            Kind::Bases => {
                let count = self.int_at(field(2), 1).ok_or_else(damaged)?;
                if count > MAX_BASES {
                    return Err(damage(
                        of,
                        &format!("claims {count} bases; the limit is {MAX_BASES}"),
                    ));
                }
                let base = |index: u32| {
                    let slot = field(2 + 2 * i64::from(index)).wrapping_add(8);
                    let flags = self.word_at(self.words_on(slot, 1)).ok_or_else(damaged)?;
                    let (is_virtual, is_public) = (flags & 1 != 0, flags & 2 != 0);
                    Ok(Base { class: type_in(slot)?, is_virtual, is_public })
                };
                Shape::Class((0..count).map(base).collect::<Result<_, Doubt>>()?)
            }
            Kind::Pointer | Kind::MemberPointer => Shape::Pointer {
                flags: self.int_at(field(2), 0).ok_or_else(damaged)?,
                pointee: type_in(field(3))?,
                class: (kind == Kind::MemberPointer).then(|| type_in(field(4))).transpose()?,
            },
        })
    }

    /// Why a type's object tells nothing.
    fn unreadable(&self, of: &Type, object: Option<u64>) -> Doubt {
        let module = object.and_then(|object| self.module_at(object));
        let has_bytes = object.and_then(|object| self.word_at(object)).is_some();
        let is_whole = module.and_then(|module| module.image()).is_some_and(|it| !it.is_excerpt);
        if is_whole && has_bytes {
            return damage(of, "has no virtual table of a type_info class");
        }

        let message = Text::from("the type_info of ")
            .code(of.title())
            .plain(" is in no open file, so its bases are unknown");
        let advice = match module {
            Some(module) if module.program.is_none() => Text::from("Add ").code(&module.name),
            _ => self.where_types_may_be(&of.title()),
        };
        Doubt { message, advice: advice.plain(".") }
    }

    /// Advice, without its full stop.
    pub fn where_types_may_be(&self, title: &str) -> Text {
        let modules = &self.process.layout.modules;
        let is_library = |name: &str| name.starts_with("libstdc++") || name.starts_with("libc++");
        let library = modules.iter().find(|module| is_library(&module.name));
        if modules.iter().filter_map(|module| module.image()).any(|image| image.is_excerpt) {
            Text::from("Open the files that the link was made from")
        } else if title.starts_with("std::") && library.is_none_or(|it| it.program.is_none()) {
            Text::from("Add ").code(library.map_or("libstdc++.so.6", |module| &module.name))
        } else {
            Text::from("Add the file that defines ").code(title)
        }
    }
}

fn damage(of: &Type, fault: &str) -> Doubt {
    let place = of.address.map(|address| format!(" at {address:#x}")).unwrap_or_default();
    Doubt {
        message: Text::from("the type_info of ").code(of.title()).plain(format!("{place} {fault}")),
        advice: "It is damaged. Get an intact copy of the file, or of the build that ran.".into(),
    }
}
