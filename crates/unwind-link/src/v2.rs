//! Version 2 of a link's data: that of version 1, and then named parts. It is frozen too.

use crate::{Data, LinkError, v1};

type Parts = Vec<(String, String)>;

pub(crate) fn encode(data: &Data) -> Result<Vec<u8>, LinkError> {
    let parts: Parts = data.parts.clone().into_iter().collect();
    postcard::to_extend(&parts, v1::encode(data)?)
        .map_err(|why| LinkError::Corrupt(why.to_string()))
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Data, LinkError> {
    let (data, rest) = v1::decode(bytes)?;
    let parts: Parts = postcard::from_bytes(rest).map_err(|_| {
        LinkError::Corrupt("its data is not laid out as format 2 lays it out".to_owned())
    })?;
    Ok(Data { parts: parts.into_iter().collect(), ..data })
}
