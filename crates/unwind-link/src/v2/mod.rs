//! Version 2 of a link's data: that of version 1, and then named parts. It is frozen too.

mod run;

use crate::{Data, LinkError, v1};

type Parts = Vec<(String, String)>;

/// With none, version 1 holds all of the data.
pub(crate) fn parts(data: &Data) -> Parts {
    let run = data.stack.iter().filter_map(|stack| stack.scenario.run.as_ref());
    let run = run.map(|run| (run::NAME.to_owned(), run::write(run)));
    data.parts.clone().into_iter().chain(run).collect()
}

pub(crate) fn encode(data: &Data) -> Result<Vec<u8>, LinkError> {
    postcard::to_extend(&parts(data), v1::encode(data)?)
        .map_err(|why| LinkError::Corrupt(why.to_string()))
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Data, LinkError> {
    let (data, rest) = v1::decode(bytes)?;
    let parts: Parts = postcard::from_bytes(rest).map_err(|_| {
        LinkError::Corrupt("its data is not laid out as format 2 lays it out".to_owned())
    })?;
    let mut data = Data { parts: parts.into_iter().collect(), ..data };
    if let Some((stack, text)) = data.stack.as_mut().zip(data.parts.remove(run::NAME)) {
        let unreadable = || LinkError::Corrupt("its run cannot be read".to_owned());
        stack.scenario.run = Some(run::read(&text).ok_or_else(unreadable)?);
    }
    Ok(data)
}
