//! Lines a kernel's old code up with its new code, where their sites differ only in name: a family's
//! member has another symbol, or the PTX is for another GPU.

use std::borrow::Cow;
use std::collections::BTreeSet;

use registry_model::names::successors;

use super::code::{BySite, Site};

/// The `old` code, each piece at the site that it has in `new`.
pub(super) fn at_new_sites<'a>(old: &'a BySite, new: &BySite) -> Cow<'a, BySite> {
    let members = successors(members(old), members(new));
    let ptx = moved_ptx(old, new);
    if members.is_empty() && ptx.is_none() {
        return Cow::Borrowed(old);
    }
    let mut followed = BySite::new();
    for (site, code) in old {
        let mut site = match ptx {
            Some([was, now]) if was == site => now.clone(),
            _ => site.clone(),
        };
        if let Some(successor) = site.member.as_deref().and_then(|it| members.get(it)) {
            site.member = Some((*successor).to_owned());
        }
        followed.insert(site, code.clone());
    }
    Cow::Owned(followed)
}

fn members(code: &BySite) -> BTreeSet<&str> {
    code.keys().filter_map(|it| it.member.as_deref()).collect()
}

/// The newest PTX that only `old` has, and the newest that only `new` has. A vendor ships PTX for the
/// newest GPU of its day, so the one took the other's place.
pub(super) fn moved_ptx<'a>(old: &'a BySite, new: &'a BySite) -> Option<[&'a Site; 2]> {
    Some([newest_ptx_only_in(old, new)?, newest_ptx_only_in(new, old)?])
}

fn newest_ptx_only_in<'a>(one: &'a BySite, other: &BySite) -> Option<&'a Site> {
    let own = one.keys().filter(|site| !other.contains_key(site));
    let (_, site) = own.filter_map(|it| Some((it.ptx_sm()?, it))).max()?;
    Some(site)
}
