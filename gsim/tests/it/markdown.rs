//! The pages of the manual, taken apart.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use walkdir::{DirEntry, WalkDir};

use crate::support::in_repository;

#[derive(Default)]
pub struct Page {
    /// From the root of the repository.
    pub path: String,
    pub blocks: Vec<Block>,
    /// The code within its sentences and tables.
    pub snippets: Vec<String>,
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

pub struct Block {
    pub language: String,
    pub code: String,
    /// The HTML comment right above it.
    pub mark: Option<String>,
}

impl Page {
    /// Every Markdown file of the repository.
    pub fn all() -> Vec<Self> {
        let root = in_repository("");
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "target")
        };
        let files = WalkDir::new(&root).sort_by_file_name().into_iter();
        let paths = files
            .filter_entry(is_source)
            .map(|entry| entry.unwrap().into_path());
        let pages: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
            .map(|path| Self::read(path.strip_prefix(&root).unwrap().to_str().unwrap()))
            .collect();
        assert!(pages.iter().any(|page| page.path == "README.md"));
        pages
    }

    pub fn read(path: &str) -> Self {
        let text = fs::read_to_string(in_repository(path)).unwrap();
        let mut page = Self {
            path: path.into(),
            ..Self::default()
        };
        let (mut events, mut mark) = (Parser::new_ext(&text, Options::ENABLE_TABLES), None);
        while let Some(event) = events.next() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => page.blocks.push(Block {
                    language: match kind {
                        CodeBlockKind::Fenced(language) => language.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    },
                    code: text_within(&mut events),
                    mark: mark.take(),
                }),
                Event::Start(Tag::Heading { .. }) => page.headings.push(text_within(&mut events)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Code(code) => page.snippets.push(code.into_string()),
                Event::Html(html) => mark = comment(&html),
                Event::Text(_) => mark = None,
                _ => {}
            }
        }
        page
    }

    /// Its blocks in `language` that have no mark.
    pub fn code(&self, language: &str) -> impl Iterator<Item = &str> {
        let is_wanted = move |block: &&Block| block.language == language && block.mark.is_none();
        self.blocks
            .iter()
            .filter(is_wanted)
            .map(|block| &*block.code)
    }
}

/// The text up to the end of the element that has just started.
fn text_within(events: &mut Parser) -> String {
    let texts = events.map_while(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    texts.collect()
}

fn comment(html: &str) -> Option<String> {
    let inside = html.trim().strip_prefix("<!--")?.strip_suffix("-->")?;
    Some(inside.trim().into())
}
