//! Makes what Word and PowerPoint files share: the package with its links, charts and SmartArt.

use std::collections::BTreeMap;

use super::archive::zip_of;

const LINK_TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const NAMESPACES: [(&str, &str); 12] = [
    ("a", "http://schemas.openxmlformats.org/drawingml/2006/main"),
    (
        "c",
        "http://schemas.openxmlformats.org/drawingml/2006/chart",
    ),
    (
        "cx",
        "http://schemas.microsoft.com/office/drawing/2014/chartex",
    ),
    (
        "dgm",
        "http://schemas.openxmlformats.org/drawingml/2006/diagram",
    ),
    (
        "m",
        "http://schemas.openxmlformats.org/officeDocument/2006/math",
    ),
    (
        "mc",
        "http://schemas.openxmlformats.org/markup-compatibility/2006",
    ),
    (
        "p",
        "http://schemas.openxmlformats.org/presentationml/2006/main",
    ),
    ("r", LINK_TYPES),
    ("v", "urn:schemas-microsoft-com:vml"),
    (
        "w",
        "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    ),
    (
        "wp",
        "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing",
    ),
    (
        "wps",
        "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    ),
];

#[derive(Default)]
pub struct OfficePackage {
    files: Vec<(String, String)>,
    content_types: String,
    /// The links of each file. The empty path stands for the package itself.
    links: BTreeMap<String, String>,
}

impl OfficePackage {
    /// Adds an XML file, and declares the usual namespaces on its root.
    pub fn add(&mut self, path: &str, content_type: &str, xml: &str) {
        let (start, rest) = xml.split_at(xml.find([' ', '>']).unwrap());
        let namespaces = NAMESPACES
            .map(|(prefix, uri)| format!(r#" xmlns:{prefix}="{uri}""#))
            .concat();
        let text = format!(r#"<?xml version="1.0" encoding="UTF-8"?>{start}{namespaces}{rest}"#);
        self.files.push((path.to_owned(), text));
        self.content_types += &format!(
            r#"<Override PartName="/{path}" ContentType="application/vnd.openxmlformats-officedocument.{content_type}+xml"/>"#
        );
    }

    pub fn link(&mut self, from: &str, id: &str, kind: &str, target: &str) {
        let link =
            format!(r#"<Relationship Id="{id}" Type="{LINK_TYPES}/{kind}" Target="{target}"/>"#);
        self.links
            .entry(from.to_owned())
            .or_default()
            .push_str(&link);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let schemas = "http://schemas.openxmlformats.org/package/2006";
        for (from, links) in self.links {
            let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
            let text = format!(
                r#"<Relationships xmlns="{schemas}/relationships">{links}</Relationships>"#
            );
            self.files
                .push((format!("{folder}_rels/{name}.rels"), text));
        }
        let types = format!(
            r#"<Types xmlns="{schemas}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{}</Types>"#,
            self.content_types
        );
        self.files
            .insert(0, ("[Content_Types].xml".to_owned(), types));
        zip_of(&self.files)
    }
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Shows the chart that is linked as `chart`.
pub const CHART_GRAPHIC: &str = r#"<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:chart r:id="chart"/></a:graphicData></a:graphic>"#;
/// Shows the SmartArt that is linked as `diagramData`.
pub const SMART_ART_GRAPHIC: &str = r#"<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/diagram"><dgm:relIds r:dm="diagramData"/></a:graphicData></a:graphic>"#;

/// A bar chart named "Margin", in which the series "South" has no value for the first quarter.
pub fn bar_chart() -> String {
    let series = |index: usize, name: &str, points: &str| {
        format!(
            r#"<c:ser><c:idx val="{index}"/><c:order val="{index}"/><c:tx><c:v>{name}</c:v></c:tx>
            <c:cat><c:strLit><c:ptCount val="2"/><c:pt idx="0"><c:v>Q1</c:v></c:pt><c:pt idx="1"><c:v>Q2</c:v></c:pt></c:strLit></c:cat>
            <c:val><c:numLit><c:formatCode>0.0%</c:formatCode><c:ptCount val="2"/>{points}</c:numLit></c:val></c:ser>"#
        )
    };
    let north = series(
        0,
        "North",
        r#"<c:pt idx="0"><c:v>0.125</c:v></c:pt><c:pt idx="1"><c:v>0.28100000000000003</c:v></c:pt>"#,
    );
    let south = series(1, "South", r#"<c:pt idx="1"><c:v>0.074</c:v></c:pt>"#);
    format!(
        r#"<c:chartSpace><c:chart><c:title><c:tx><c:rich><a:bodyPr/><a:p><a:r><a:t>Margin</a:t></a:r></a:p></c:rich></c:tx></c:title>
        <c:plotArea><c:barChart><c:barDir val="col"/>{north}{south}</c:barChart></c:plotArea></c:chart></c:chartSpace>"#
    )
}

/// The outline "Plan", with "Budget" below it, and "Build". The points are stored in another order.
pub fn smart_art() -> String {
    let points = [(3, "Build"), (2, "Budget"), (1, "Plan")].map(|(id, text)| {
        format!(r#"<dgm:pt modelId="{id}"><dgm:t><a:bodyPr/><a:p><a:r><a:t>{text}</a:t></a:r></a:p></dgm:t></dgm:pt>"#)
    });
    let links = [(0, 3, 1), (0, 1, 0), (1, 2, 0)].map(|(parent, child, position)| {
        format!(r#"<dgm:cxn modelId="1{child}" srcId="{parent}" destId="{child}" srcOrd="{position}" destOrd="0"/>"#)
    });
    format!(
        r#"<dgm:dataModel><dgm:ptLst><dgm:pt modelId="0" type="doc"/>{}</dgm:ptLst><dgm:cxnLst>{}</dgm:cxnLst></dgm:dataModel>"#,
        points.concat(),
        links.concat()
    )
}
