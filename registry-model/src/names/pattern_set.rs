//! Many patterns at once, so that a name need not be tried against each in turn.

use std::collections::HashMap;

use crate::pattern::Element;

/// Patterns, each with an owner, which is a number of the caller's choice.
///
/// Those with wildcards form a tree, in which patterns that start alike share their first nodes.
/// A name is read once, and visits only the branches that it fits so far.
#[derive(Default)]
pub(super) struct PatternSet {
    /// The owners of each pattern that has no wildcard.
    literal: HashMap<String, Vec<usize>>,
    /// The root comes first, unless there is no tree.
    nodes: Vec<Node>,
}

/// The place after one element of a pattern.
#[derive(Default)]
struct Node {
    /// That element as it was written, if it stands for one character.
    element: String,
    /// The nodes that one more character may lead to.
    children: Vec<usize>,
    /// The node after a `*` that follows here.
    after_star: Option<usize>,
    /// The owners of the patterns that end here.
    owners: Vec<usize>,
}

/// The nodes that the start of a name leads to.
#[derive(Default)]
struct Reached {
    /// Those that its last character led to.
    just_now: Vec<usize>,
    /// Those after a `*`, which stay reached whatever follows.
    for_good: Vec<usize>,
}

impl PatternSet {
    /// Adds a text that matches only itself.
    pub fn add_literal(&mut self, owner: usize, text: &str) {
        self.literal.entry(text.to_owned()).or_default().push(owner);
    }

    pub fn add_pattern(&mut self, owner: usize, pattern: &str) {
        if self.nodes.is_empty() {
            self.add_node("");
        }
        let mut node = 0;
        let mut rest = pattern;
        while let Some((element, after)) = Element::first_of(rest) {
            node = match element {
                Element::AnyText => self.node_after_star(node),
                _ => self.child(node, &rest[..rest.len() - after.len()]),
            };
            rest = after;
        }
        self.nodes[node].owners.push(owner);
    }

    /// The owner of each pattern that all of `name` matches, in no particular order.
    pub fn owners_of(&self, name: &str) -> Vec<usize> {
        let mut owners = self.literal.get(name).cloned().unwrap_or_default();
        if self.nodes.is_empty() {
            return owners;
        }
        let mut reached = Reached::default();
        self.reach(0, &mut reached);
        let mut before = Vec::new();
        for character in name.chars() {
            std::mem::swap(&mut before, &mut reached.just_now);
            reached.just_now.clear();
            before.extend_from_slice(&reached.for_good);
            if before.is_empty() {
                break;
            }
            for &node in &before {
                for &child in &self.nodes[node].children {
                    if self.nodes[child].accepts(character) {
                        self.reach(child, &mut reached);
                    }
                }
            }
        }
        for &node in reached.just_now.iter().chain(&reached.for_good) {
            owners.extend_from_slice(&self.nodes[node].owners);
        }
        owners
    }

    /// A `*` may match nothing, so to reach a node is also to pass the stars that follow it.
    fn reach(&self, mut node: usize, reached: &mut Reached) {
        reached.just_now.push(node);
        while let Some(next) = self.nodes[node].after_star
            && !reached.for_good.contains(&next)
        {
            reached.for_good.push(next);
            node = next;
        }
    }

    fn node_after_star(&mut self, parent: usize) -> usize {
        if let Some(known) = self.nodes[parent].after_star {
            return known;
        }
        let node = self.add_node("");
        self.nodes[parent].after_star = Some(node);
        node
    }

    fn child(&mut self, parent: usize, element: &str) -> usize {
        for &known in &self.nodes[parent].children {
            if self.nodes[known].element == element {
                return known;
            }
        }
        let node = self.add_node(element);
        self.nodes[parent].children.push(node);
        node
    }

    fn add_node(&mut self, element: &str) -> usize {
        self.nodes.push(Node {
            element: element.to_owned(),
            ..Node::default()
        });
        self.nodes.len() - 1
    }
}

impl Node {
    fn accepts(&self, character: char) -> bool {
        matches!(Element::first_of(&self.element), Some((element, _)) if element.accepts(character))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern;

    /// Every text of up to `length` of the `parts`.
    fn all_texts(parts: &[&str], length: usize) -> Vec<String> {
        let mut texts = vec![String::new()];
        if length > 0 {
            for rest in all_texts(parts, length - 1) {
                texts.extend(parts.iter().map(|part| format!("{part}{rest}")));
            }
        }
        texts
    }

    #[test]
    fn it_finds_what_trying_each_pattern_finds() {
        let patterns = all_texts(&["a", "é", "*", "?", "[!a]", "[*]", "["], 4);
        let mut set = PatternSet::default();
        for (owner, pattern) in patterns.iter().enumerate() {
            set.add_pattern(owner, pattern);
        }
        for name in all_texts(&["a", "é", "*", "["], 4) {
            let mut found = set.owners_of(&name);
            found.sort_unstable();
            let expected = (0..patterns.len()).filter(|&it| pattern::matches(&patterns[it], &name));
            assert_eq!(found, Vec::from_iter(expected), "{name}");
        }
    }
}
