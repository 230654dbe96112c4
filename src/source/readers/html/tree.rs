//! The tree of a page, which html5ever builds by the rules that browsers follow.
//!
//! The nodes lie in one list and refer to each other by index, so that nothing here recurses.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeBuilder, TreeSink};
use html5ever::{Attribute, LocalName, QualName, TokenizerResult, local_name, ns};

use crate::source::unreadable::{Limit, Unreadable};

/// An element that is deeper than this is closed at once, and its content follows it. The parser
/// searches the open elements at most tags, which would otherwise take quadratic time.
const MAX_DEPTH: usize = 200;
/// Tables may go deeper, so that one which follows many unclosed tags keeps its cells.
pub const MAX_TABLE_DEPTH: usize = MAX_DEPTH + 40;
/// The parser repeats unclosed tags in each paragraph, so a small file can ask for many nodes.
const MAX_NODES: usize = 10_000_000;
const DOCUMENT: usize = 0;

pub struct Tree {
    nodes: Vec<Node>,
}

struct Node {
    content: Content,
    parent: Option<usize>,
    children: Vec<usize>,
    /// The depth at which the node was inserted. The parser may move an ancestor later.
    depth: usize,
}

enum Content {
    Element(Rc<QualName>, Vec<Attribute>),
    Text(StrTendril),
    /// The document or a comment.
    Other,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    id: usize,
    tree: &'a Tree,
    name: &'a QualName,
    attributes: &'a [Attribute],
}

#[derive(Clone, Copy)]
pub enum Child<'a> {
    Element(Element<'a>),
    Text(&'a str),
}

impl Tree {
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        let builder = TreeBuilder::new(Sink::new(), Default::default());
        let tokenizer = Tokenizer::new(Limiter(builder), Default::default());
        let input = BufferQueue::default();
        input.push_back(text.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        tokenizer.end();
        let tree = tokenizer.sink.0.sink.finish();
        if tree.nodes.len() > MAX_NODES {
            return Err(Unreadable::TooLarge(Limit::Memory));
        }
        Ok(tree)
    }

    /// Returns the `<html>` element.
    pub fn root(&self) -> Option<Element<'_>> {
        let mut children = self.nodes[DOCUMENT].children.iter();
        children.find_map(|id| self.element(*id))
    }

    /// Returns the HTML elements with this name, in the order of their tags.
    pub fn elements_named(&self, name: LocalName) -> impl Iterator<Item = Element<'_>> {
        let elements = (0..self.nodes.len()).filter_map(|id| self.element(id));
        elements.filter(move |element| element.name.local == name && element.name.ns == ns!(html))
    }

    fn element(&self, id: usize) -> Option<Element<'_>> {
        let Content::Element(name, attributes) = &self.nodes[id].content else {
            return None;
        };
        Some(Element {
            id,
            tree: self,
            name,
            attributes,
        })
    }
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        &self.name.local
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.attributes.iter();
        let found = attributes.find(|attribute| &*attribute.name.local == name)?;
        Some(&found.value)
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// Returns the integer with which an attribute starts.
    pub fn number(self, name: &str) -> Option<i32> {
        let value = self.attribute(name)?.trim();
        let mut parts = value.split(|c: char| !c.is_ascii_digit() && c != '-');
        parts.next()?.parse().ok()
    }

    pub fn classes(self) -> impl Iterator<Item = &'a str> {
        let classes = self.attribute("class").unwrap_or_default();
        classes.split_ascii_whitespace()
    }

    pub fn parent(self) -> Option<Self> {
        self.tree.element(self.tree.nodes[self.id].parent?)
    }

    pub fn children(self) -> impl Iterator<Item = Child<'a>> {
        let ids = self.tree.nodes[self.id].children.iter();
        ids.filter_map(move |id| match &self.tree.nodes[*id].content {
            Content::Text(text) => Some(Child::Text(text)),
            _ => self.tree.element(*id).map(Child::Element),
        })
    }

    pub fn child_elements(self) -> impl Iterator<Item = Self> {
        let ids = self.tree.nodes[self.id].children.iter();
        ids.filter_map(move |id| self.tree.element(*id))
    }

    /// Returns the text that stands directly in the element.
    pub fn own_text(self) -> String {
        let texts = self.children().filter_map(|child| match child {
            Child::Text(text) => Some(text),
            Child::Element(_) => None,
        });
        texts.collect()
    }
}

/// Passes tokens on to the tree builder, and keeps the tree within the limits.
struct Limiter(TreeBuilder<Handle, Sink>);

impl TokenSink for Limiter {
    type Handle = Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Handle> {
        let sink = &self.0.sink;
        if sink.nodes.borrow().len() > MAX_NODES {
            return TokenSinkResult::Continue;
        }
        let end_tag = match &token {
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => Tag {
                kind: TagKind::EndTag,
                name: tag.name.clone(),
                self_closing: false,
                attrs: Vec::new(),
                had_duplicate_attributes: false,
            },
            _ => return self.0.process_token(token, line),
        };
        sink.last_depth.set(0);
        let result = self.0.process_token(token, line);
        let is_too_deep = sink.last_depth.get() > max_depth_of(&end_tag.name);
        // Any other result starts raw text such as a script, in which nothing nests.
        if is_too_deep && matches!(result, TokenSinkResult::Continue) {
            return self.0.process_token(Token::TagToken(end_tag), line);
        }
        result
    }

    fn end(&self) {
        self.0.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.0
            .adjusted_current_node_present_but_not_in_html_namespace()
    }
}

fn max_depth_of(name: &str) -> usize {
    match name {
        "table" => MAX_TABLE_DEPTH,
        "thead" | "tbody" | "tfoot" | "tr" | "td" | "th" | "br" => usize::MAX,
        _ => MAX_DEPTH,
    }
}

#[derive(Clone)]
struct Handle {
    id: usize,
    name: Rc<QualName>,
}

struct Sink {
    nodes: RefCell<Vec<Node>>,
    /// The depth of the node that was inserted last.
    last_depth: Cell<usize>,
    /// The name in the handle of a node that is no element.
    no_name: Rc<QualName>,
}

impl Sink {
    fn new() -> Self {
        let sink = Self {
            nodes: RefCell::default(),
            last_depth: Cell::new(0),
            no_name: Rc::new(QualName::new(None, ns!(), local_name!(""))),
        };
        sink.add(Content::Other);
        sink
    }

    fn add(&self, content: Content) -> usize {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node {
            content,
            parent: None,
            children: Vec::new(),
            depth: 0,
        });
        nodes.len() - 1
    }

    fn unnamed(&self, id: usize) -> Handle {
        let name = self.no_name.clone();
        Handle { id, name }
    }

    /// Inserts `child` before the child `sibling` of `parent`, or else at the end.
    fn insert(&self, parent: usize, sibling: Option<usize>, child: NodeOrText<Handle>) {
        let id = match child {
            NodeOrText::AppendNode(handle) => handle.id,
            NodeOrText::AppendText(text) => self.add(Content::Text(text)),
        };
        self.detach(id);
        let mut nodes = self.nodes.borrow_mut();
        let children = &mut nodes[parent].children;
        let position = sibling.and_then(|sibling| children.iter().rposition(|id| *id == sibling));
        children.insert(position.unwrap_or(children.len()), id);
        nodes[id].parent = Some(parent);
        nodes[id].depth = nodes[parent].depth + 1;
        self.last_depth.set(nodes[id].depth);
    }

    fn detach(&self, id: usize) {
        let mut nodes = self.nodes.borrow_mut();
        if let Some(parent) = nodes[id].parent.take() {
            let children = &mut nodes[parent].children;
            if let Some(position) = children.iter().rposition(|child| *child == id) {
                children.remove(position);
            }
        }
    }
}

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Tree;
    type ElemName<'a> = &'a QualName;

    fn finish(self) -> Tree {
        let nodes = self.nodes.into_inner();
        Tree { nodes }
    }

    fn get_document(&self) -> Handle {
        self.unnamed(DOCUMENT)
    }

    fn elem_name<'a>(&'a self, target: &'a Handle) -> &'a QualName {
        &target.name
    }

    fn same_node(&self, first: &Handle, second: &Handle) -> bool {
        first.id == second.id
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, _: ElementFlags) -> Handle {
        let name = Rc::new(name);
        let id = self.add(Content::Element(name.clone(), attrs));
        Handle { id, name }
    }

    fn create_comment(&self, _: StrTendril) -> Handle {
        self.unnamed(self.add(Content::Other))
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Handle {
        self.unnamed(self.add(Content::Other))
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        self.insert(parent.id, None, child);
    }

    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        let parent = self.nodes.borrow()[sibling.id].parent;
        if let Some(parent) = parent {
            self.insert(parent, Some(sibling.id), child);
        }
    }

    fn append_based_on_parent_node(
        &self,
        sibling: &Handle,
        other_parent: &Handle,
        child: NodeOrText<Handle>,
    ) {
        let has_parent = self.nodes.borrow()[sibling.id].parent.is_some();
        if has_parent {
            self.append_before_sibling(sibling, child);
        } else {
            self.append(other_parent, child);
        }
    }

    fn remove_from_parent(&self, target: &Handle) {
        self.detach(target.id);
    }

    fn reparent_children(&self, old_parent: &Handle, new_parent: &Handle) {
        let mut nodes = self.nodes.borrow_mut();
        for child in std::mem::take(&mut nodes[old_parent.id].children) {
            nodes[child].parent = Some(new_parent.id);
            nodes[new_parent.id].children.push(child);
        }
    }

    fn get_template_contents(&self, template: &Handle) -> Handle {
        template.clone()
    }

    fn allow_declarative_shadow_roots(&self, _: &Handle) -> bool {
        false
    }

    // What follows has no effect on the text.

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn add_attrs_if_missing(&self, _: &Handle, _: Vec<Attribute>) {}
}
