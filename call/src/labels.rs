//! The names and settings that neighbouring calls mostly share.

use crate::release::{Release, release};
use crate::tags;

/// Declares [`Labels`], with the methods that treat each optional member alike.
macro_rules! labels {
    (
        texts { $($(#[$text_doc:meta])* $text:ident,)* }
        values { $($(#[$value_doc:meta])* $value:ident: $type:ty,)* }
    ) => {
        /// The names and settings of a call. None of them is prompt text.
        ///
        /// ```
        /// use stepfeed_call::Labels;
        ///
        /// let mut labels = Labels::new("pi", "s1");
        /// labels.model = Some("gpt-5.5".to_owned());
        /// assert_eq!(labels.map(String::len).model, Some(7));
        /// ```
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct Labels<Text = String> {
            /// The agent, or a runner's module id.
            pub harness: Text,
            /// The model context. A subagent has its own.
            pub session: Text,
            $($(#[$text_doc])* pub $text: Option<Text>,)*
            $($(#[$value_doc])* pub $value: Option<$type>,)*
        }

        impl<Text> Labels<Text> {
            /// The same labels with each text converted.
            pub fn map<'a, To>(&'a self, convert: impl Fn(&'a Text) -> To) -> Labels<To> {
                Labels {
                    harness: convert(&self.harness),
                    session: convert(&self.session),
                    $($text: self.$text.as_ref().map(&convert),)*
                    $($value: self.$value,)*
                }
            }

            /// Every text that is known.
            pub fn texts(&self) -> impl Iterator<Item = &Text> {
                [&self.harness, &self.session].into_iter().chain([$(&self.$text),*].into_iter().flatten())
            }
        }

        impl PartialEq<Labels<&str>> for Labels {
            #[inline]
            fn eq(&self, other: &Labels<&str>) -> bool {
                $(self.$text.as_deref() == other.$text &&)*
                $(self.$value == other.$value &&)*
                self.session == other.session && self.harness == other.harness
            }
        }

        impl Labels {
            /// If not, `fill_from` would change nothing, and a copy is saved.
            pub(crate) fn may_learn_from(&self, other: &Self) -> bool {
                other.is_repository > self.is_repository || other.tags != self.tags
                $(|| (self.$text.is_none() && other.$text.is_some()))*
                $(|| (self.$value.is_none() && other.$value.is_some()))*
            }

            pub(crate) fn fill_from(&mut self, other: &Self) {
                // A worktree that has since been deleted no longer leads to its repository.
                if other.is_repository > self.is_repository.or(Some(false)) {
                    (self.project, self.is_repository) = (other.project.clone(), Some(true));
                }
                if self.tags.is_some() && self.tags != other.tags {
                    let [other, own] = [other, self].map(|it| tags::pairs(it.tags.as_deref()));
                    self.tags = tags::join(other.chain(own));
                }
                $(self.$text = self.$text.take().or_else(|| other.$text.clone());)*
                $(self.$value = self.$value.or(other.$value);)*
            }
        }
    };
}

labels! {
    texts {
        /// For a subagent or another side context, the session that started it.
        parent_session,
        /// The top folder of the repository that the agent worked in, or else the folder itself.
        project,
        /// Who served the call.
        provider,
        /// The model's id.
        model,
        /// The tier or speed asked for, such as `fast`. Absent for the standard one.
        service_tier_applied,
        /// The tier that the provider says it served.
        service_tier_served,
        /// The reasoning effort asked for.
        effort,
        /// The agent's version.
        agent_version,
        /// The stop reason.
        finish,
        /// The provider's own word for why the cache missed, such as `tools_changed`.
        miss_reason,
        /// The run, for a runner's step.
        run_id,
        /// The git branch.
        branch,
        /// Where the repository was cloned from, as `host/owner/name`, with no credentials.
        origin,
        /// The region that the request was kept in, such as `us`, which costs more.
        region,
        /// A hash of the account and credential.
        account_ref,
        /// Equal in two calls of a session only if the bytes of their tools were.
        tools_digest,
        /// Equal in two calls of a session only if the bytes of their system prompts were.
        system_digest,
        /// The id of a runner's newest signed floor.
        signed_floor,
        /// The id of a run's routing decision.
        route_decision_id,
        /// Whose call it is, as the text of [`Tags`](crate::Tags).
        tags,
    }
    values {
        /// The model's context window, in tokens.
        context_limit: u64,
        /// Whether `.git` showed `project` to be a repository. Unknown if the folder was not there.
        is_repository: bool,
        /// Whether the call's cost is what the provider billed. Without a cost, it billed nothing.
        cost_is_billed: bool,
        /// The shortest lifetime among the request's cache breakpoints.
        cache_ttl_ms: u64,
        /// Whether the cache has no provable lifetime.
        cache_implicit: bool,
        /// The number of the compaction that a runner applied. 0 is none.
        view_version: u64,
    }
}

impl Labels {
    /// The labels of a session of which nothing more is known yet.
    pub fn new(harness: impl Into<String>, session: impl Into<String>) -> Self {
        Self { harness: harness.into(), session: session.into(), ..Self::default() }
    }

    /// The name and value of each tag.
    pub fn all_tags(&self) -> impl Iterator<Item = (&str, &str)> {
        tags::pairs(self.tags.as_deref())
    }

    /// The value of one tag.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.all_tags().find_map(|(it, value)| (it == name).then_some(value))
    }

    /// The agent's version as numbers, if it is known.
    pub fn release(&self) -> Option<Release> {
        release(self.agent_version.as_deref()?)
    }
}
