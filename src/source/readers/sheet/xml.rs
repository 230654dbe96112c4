//! Reads XML as a stream, since a tree of a large sheet would not fit in memory.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::source::unreadable::Unreadable;

pub struct XmlStream<'a> {
    reader: Reader<&'a [u8]>,
    /// The number of elements that are open.
    depth: usize,
    /// Whether the innermost open element was written as `<name/>`.
    is_in_empty_element: bool,
}

pub struct Element<'a> {
    start: BytesStart<'a>,
    /// The root's depth is 1.
    depth: usize,
}

pub enum Content<'a> {
    Element(Element<'a>),
    Text(Cow<'a, str>),
}

impl<'a> XmlStream<'a> {
    /// Returns the stream and its root element.
    pub fn open(text: &'a str) -> Result<(Self, Element<'a>), Unreadable> {
        let mut stream = Self {
            reader: Reader::from_str(text),
            depth: 0,
            is_in_empty_element: false,
        };
        loop {
            if let Some(Content::Element(root)) = stream.step()? {
                return Ok((stream, root));
            }
        }
    }

    /// Returns the next element or text at any depth inside `parent`.
    pub fn next_content(&mut self, parent: &Element) -> Result<Option<Content<'a>>, Unreadable> {
        while self.depth >= parent.depth {
            if let Some(content) = self.step()? {
                return Ok(Some(content));
            }
        }
        Ok(None)
    }

    /// Returns the next element at any depth inside `parent`.
    pub fn next_element(&mut self, parent: &Element) -> Result<Option<Element<'a>>, Unreadable> {
        while self.depth >= parent.depth {
            if let Some(Content::Element(element)) = self.step()? {
                return Ok(Some(element));
            }
        }
        Ok(None)
    }

    /// Reads to the end of `element`, and returns all the text in it.
    pub fn text(&mut self, element: &Element) -> Result<Cow<'a, str>, Unreadable> {
        let mut text = Cow::Borrowed("");
        while let Some(content) = self.next_content(element)? {
            match content {
                Content::Text(part) if text.is_empty() => text = part,
                Content::Text(part) => text.to_mut().push_str(&part),
                Content::Element(_) => {}
            }
        }
        Ok(text)
    }

    pub fn skip(&mut self, element: &Element) -> Result<(), Unreadable> {
        while self.next_element(element)?.is_some() {}
        Ok(())
    }

    #[inline]
    fn step(&mut self) -> Result<Option<Content<'a>>, Unreadable> {
        if self.is_in_empty_element {
            self.is_in_empty_element = false;
            self.depth -= 1;
            return Ok(None);
        }
        let content = match self.reader.read_event().map_err(Unreadable::damaged)? {
            Event::Start(start) => self.enter(start),
            Event::Empty(start) => {
                self.is_in_empty_element = true;
                self.enter(start)
            }
            Event::End(_) => {
                self.depth = self.depth.saturating_sub(1);
                return Ok(None);
            }
            Event::Text(text) => Content::Text(text.into_inner()),
            Event::CData(text) => Content::Text(text.into_inner()),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(c)) => Content::Text(c.to_string().into()),
                _ => Content::Text(resolve_predefined_entity(&name).unwrap_or(" ").into()),
            },
            Event::Eof => return Err(Unreadable::damaged("the XML is cut short")),
            _ => return Ok(None),
        };
        Ok(Some(content))
    }

    fn enter(&mut self, start: BytesStart<'a>) -> Content<'a> {
        self.depth += 1;
        let depth = self.depth;
        Content::Element(Element { start, depth })
    }
}

impl Element<'_> {
    /// The name without its namespace's prefix.
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// Returns the attributes' local names, and their values as they are written.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let mut attributes = self.start.attributes();
        attributes.with_checks(false);
        attributes
            .map_while(Result::ok)
            .map(|attribute| (attribute.key.local_name().into_inner(), attribute.value))
    }

    pub fn attr(&self, name: &str) -> Option<String> {
        let (_, value) = self.attributes().find(|(key, _)| *key == name)?;
        Some(unescape(&value).ok()?.into_owned())
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        let (_, value) = self.attributes().find(|(key, _)| *key == name)?;
        value.parse().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.attributes()
            .any(|(key, value)| key == name && is_true(&value))
    }
}

pub fn is_true(value: &str) -> bool {
    value == "1" || value == "true"
}
