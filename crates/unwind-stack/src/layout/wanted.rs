//! The files that a program had loaded, and that the user has not added.

use std::collections::HashMap;

use unwind_core::Program;
use unwind_protocol::file_name;

use super::{Layout, listed, matching};
use crate::{Capture, Listed};

#[derive(Clone, Debug)]
pub struct Wanted {
    pub path: String,
    pub build_id: Option<Vec<u8>>,
    /// Those of a list's frames that are in it.
    frames: Vec<Listed>,
}

impl Wanted {
    pub(crate) fn new(path: String, build_id: Option<Vec<u8>>) -> Self {
        Self { path, build_id, frames: Vec::new() }
    }

    /// How many of its frames are possible in this build. It tells apart those with no build id.
    pub fn fit(&self, program: &Program) -> usize {
        self.frames.iter().filter(|frame| listed::is_possible(frame, program)).count()
    }
}

impl Layout {
    pub fn wanted(&self, capture: &Capture) -> Vec<Wanted> {
        let (mut all, mut positions) = (Vec::new(), HashMap::new());
        let mut want = |path: &str, build_id: &Option<Vec<u8>>, frame: Option<&Listed>| {
            let key = (file_name(path).to_owned(), build_id.clone());
            let position = *positions.entry(key).or_insert(all.len());
            if position == all.len() {
                all.push(Wanted::new(path.to_owned(), build_id.clone()));
            }
            all[position].frames.extend(frame.cloned());
        };

        for module in self.modules.iter().filter(|module| module.program.is_none()) {
            want(&module.path, &module.build_id, None);
        }
        for frame in self.listed.iter().filter(|it| !it.has_file).map(|it| &it.listed) {
            frame.module.iter().for_each(|path| want(path, &frame.build_id, Some(frame)));
        }
        if !self.modules.iter().filter_map(|it| it.image()).any(matching::is_executable) {
            capture.hints.program.iter().for_each(|path| want(path, &None, None));
        }
        all
    }
}
