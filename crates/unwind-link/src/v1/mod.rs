//! Version 1 of a link's data. It is frozen: links that people have sent depend on every line.
//!
//! postcard is positional, so no field or variant may be added, moved or retyped. The structs
//! here use nothing from other crates, whose types are free to change.

mod program;
mod stack;

use serde::{Deserialize, Serialize};

use crate::{Data, LinkError};
use program::Program;
use stack::Stack;

#[derive(Serialize, Deserialize)]
struct Payload {
    programs: Vec<Program>,
    stack: Option<Stack>,
    texts: Vec<(String, String)>,
}

pub(crate) fn encode(data: &Data) -> Result<Vec<u8>, LinkError> {
    let payload = Payload {
        programs: data.programs.iter().map(Program::freeze).collect(),
        stack: data.stack.as_ref().map(Stack::freeze),
        texts: data.texts.clone().into_iter().collect(),
    };
    postcard::to_allocvec(&payload).map_err(|error| LinkError::Corrupt(error.to_string()))
}

/// Also gives the bytes that follow.
pub(crate) fn decode(bytes: &[u8]) -> Result<(Data, &[u8]), LinkError> {
    let malformed =
        || LinkError::Corrupt("its data is not laid out as format 1 lays it out".to_owned());
    let (payload, rest): (Payload, _) =
        postcard::take_from_bytes(bytes).map_err(|_| malformed())?;
    let data = Data {
        programs: payload
            .programs
            .into_iter()
            .map(Program::thaw)
            .collect::<Option<_>>()
            .ok_or_else(malformed)?,
        stack: payload.stack.map(|stack| stack.thaw().ok_or_else(malformed)).transpose()?,
        texts: payload.texts.into_iter().collect(),
        ..Data::default()
    };
    Ok((data, rest))
}
