//! How a feature declares what it can be asked.

/// One kind of a feature's requests, and the type of its answer.
pub trait Question {
    type Request;
    type Response;
    type Answer;

    fn request(self) -> Self::Request;

    /// `None` if `response` answers another kind of request.
    fn pick(response: Self::Response) -> Option<Self::Answer>;
}

/// Declares a feature's `Request` and `Response`, from each question and the type of its answer.
macro_rules! queries {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? } -> $answer:ty;)*) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
        pub enum Request {
            $($name($name),)*
        }

        #[derive(Debug, serde::Serialize, serde::Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
        pub enum Response {
            $($name($answer),)*
        }

        $($(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl $crate::question::Question for $name {
            type Request = Request;
            type Response = Response;
            type Answer = $answer;

            fn request(self) -> Request {
                Request::$name(self)
            }

            fn pick(response: Response) -> Option<$answer> {
                match response {
                    Response::$name(answer) => Some(answer),
                    _ => None,
                }
            }
        })*
    };
}

pub(crate) use queries;
