//! Makes PowerPoint presentations. A slide is 100 units wide and 75 high.

use super::ooxml::{self, OfficePackage, escape};

const UNIT: i64 = 91_440;
const MAIN: &str = "ppt/presentation.xml";
const MASTER: &str = "ppt/slideMasters/slideMaster1.xml";
const LAYOUT: &str = "ppt/slideLayouts/slideLayout1.xml";

/// The left, top, width and height of a shape.
pub type Frame = [i64; 4];

#[derive(Default)]
pub struct Slide {
    /// The XML of the shapes.
    pub shapes: String,
    pub is_hidden: bool,
    pub notes: Option<&'static str>,
    /// The XML of the chart that [`ooxml::CHART_GRAPHIC`] shows.
    pub chart: Option<String>,
    /// The XML of the diagram that [`ooxml::SMART_ART_GRAPHIC`] shows.
    pub smart_art: Option<String>,
}

impl Slide {
    pub fn of(shapes: &[String]) -> Self {
        Self {
            shapes: shapes.concat(),
            ..Self::default()
        }
    }
}

/// The first text of each slide is its title, and the others are plain paragraphs.
pub fn from_slides(slides: &[&[&str]]) -> Vec<u8> {
    let slide = |texts: &&[&str]| match texts {
        [] => Slide::default(),
        [first, rest @ ..] => {
            let paragraphs: String = rest.iter().map(|text| paragraph("", text)).collect();
            Slide::of(&[title(first), shape("", Some([5, 20, 90, 50]), &paragraphs)])
        }
    };
    presentation(&slides.iter().map(slide).collect::<Vec<_>>(), "")
}

/// `master_shapes` is the XML of the shapes that the master draws on each slide.
pub fn presentation(slides: &[Slide], master_shapes: &str) -> Vec<u8> {
    let mut package = OfficePackage::default();
    add_master_and_layout(&mut package, master_shapes);
    let mut list = String::new();
    for (index, slide) in slides.iter().enumerate() {
        // The files' names say nothing of the order, as after slides have been moved.
        let name = format!("slide{}", slides.len() - index);
        add_slide(&mut package, &name, slide);
        list += &format!(r#"<p:sldId id="{}" r:id="{name}"/>"#, 256 + index);
    }
    let main = format!(
        r#"<p:presentation><p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="master"/></p:sldMasterIdLst>
        <p:sldIdLst>{list}</p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/></p:presentation>"#
    );
    package.add(MAIN, "presentationml.presentation.main", &main);
    package.link("", "main", "officeDocument", MAIN);
    package.finish()
}

fn add_master_and_layout(package: &mut OfficePackage, master_shapes: &str) {
    let prompt = paragraph("", "Click to edit");
    let shapes = [
        shape(r#"<p:ph type="title"/>"#, Some([5, 2, 90, 10]), &prompt),
        shape(
            r#"<p:ph type="body" idx="1"/>"#,
            Some([5, 20, 90, 20]),
            &prompt,
        ),
        master_shapes.to_owned(),
    ];
    let master = format!(
        r#"<p:sldMaster>{}<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="layout"/></p:sldLayoutIdLst>
        <p:txStyles><p:bodyStyle><a:lvl1pPr><a:buChar char="•"/></a:lvl1pPr><a:lvl2pPr><a:buChar char="–"/></a:lvl2pPr></p:bodyStyle></p:txStyles></p:sldMaster>"#,
        tree(&shapes.concat())
    );
    let layout = format!(
        "<p:sldLayout>{}</p:sldLayout>",
        tree(&(title("Click to edit") + &body(&prompt)))
    );
    package.add(MASTER, "presentationml.slideMaster", &master);
    package.add(LAYOUT, "presentationml.slideLayout", &layout);
    package.link(
        MAIN,
        "master",
        "slideMaster",
        "slideMasters/slideMaster1.xml",
    );
    package.link(
        MASTER,
        "layout",
        "slideLayout",
        "../slideLayouts/slideLayout1.xml",
    );
    package.link(
        LAYOUT,
        "master",
        "slideMaster",
        "../slideMasters/slideMaster1.xml",
    );
}

fn add_slide(package: &mut OfficePackage, name: &str, slide: &Slide) {
    let path = format!("ppt/slides/{name}.xml");
    let xml = format!(
        r#"<p:sld show="{}">{}</p:sld>"#,
        u8::from(!slide.is_hidden),
        tree(&slide.shapes)
    );
    package.add(&path, "presentationml.slide", &xml);
    package.link(MAIN, name, "slide", &format!("slides/{name}.xml"));
    package.link(
        &path,
        "layout",
        "slideLayout",
        "../slideLayouts/slideLayout1.xml",
    );

    let notes = slide.notes.map(|text| {
        let text = shape(r#"<p:ph type="body" idx="1"/>"#, None, &paragraph("", text));
        let number = shape(
            r#"<p:ph type="sldNum" idx="5"/>"#,
            None,
            &paragraph("", "99"),
        );
        format!("<p:notes>{}</p:notes>", tree(&(text + &number)))
    });
    for (family, kind, xml) in [
        ("presentationml", "notesSlide", &notes),
        ("drawingml", "chart", &slide.chart),
        ("drawingml", "diagramData", &slide.smart_art),
    ] {
        if let Some(xml) = xml {
            package.add(
                &format!("ppt/{kind}/{name}.xml"),
                &format!("{family}.{kind}"),
                xml,
            );
            package.link(&path, kind, kind, &format!("../{kind}/{name}.xml"));
        }
    }
}

fn tree(shapes: &str) -> String {
    format!(
        r#"<p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>{shapes}</p:spTree></p:cSld>"#
    )
}

fn position(offset: &str, extent: &str, frame: Frame) -> String {
    let [x, y, width, height] = frame.map(|length| length * UNIT);
    format!(r#"<a:{offset} x="{x}" y="{y}"/><a:{extent} cx="{width}" cy="{height}"/>"#)
}

/// `properties` is the XML of an `a:pPr`, or is empty.
pub fn paragraph(properties: &str, text: &str) -> String {
    format!(
        "<a:p>{properties}<a:r><a:t>{}</a:t></a:r></a:p>",
        escape(text)
    )
}

/// `placeholder` is the XML of a `p:ph`, or is empty.
pub fn shape(placeholder: &str, frame: Option<Frame>, paragraphs: &str) -> String {
    let frame = frame.map(|frame| format!("<a:xfrm>{}</a:xfrm>", position("off", "ext", frame)));
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="2" name="Shape" descr="Alt text"/><p:cNvSpPr/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>
        <p:spPr>{}</p:spPr><p:txBody><a:bodyPr/>{paragraphs}</p:txBody></p:sp>"#,
        frame.unwrap_or_default()
    )
}

pub fn title(text: &str) -> String {
    shape(r#"<p:ph type="title"/>"#, None, &paragraph("", text))
}

/// The placeholder with bullets. It inherits the frame `[5, 20, 90, 20]`.
pub fn body(paragraphs: &str) -> String {
    shape(r#"<p:ph idx="1"/>"#, None, paragraphs)
}

pub fn text_box(frame: Frame, text: &str) -> String {
    shape("", Some(frame), &paragraph("", text))
}

/// `inner` is `frame` in the coordinates that the group's shapes use.
pub fn group(frame: Frame, inner: Frame, shapes: &[String]) -> String {
    format!(
        r#"<p:grpSp><p:nvGrpSpPr><p:cNvPr id="3" name="Group"/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>
        <p:grpSpPr><a:xfrm>{}{}</a:xfrm></p:grpSpPr>{}</p:grpSp>"#,
        position("off", "ext", frame),
        position("chOff", "chExt", inner),
        shapes.concat()
    )
}

pub fn graphic_frame(frame: Frame, graphic: &str) -> String {
    format!(
        r#"<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="4" name="Object"/><p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr>
        <p:xfrm>{}</p:xfrm>{graphic}</p:graphicFrame>"#,
        position("off", "ext", frame)
    )
}

/// Each cell is its attributes and its text.
pub fn table(frame: Frame, rows: &[&[(&str, &str)]]) -> String {
    let columns = r#"<a:gridCol w="1500000"/>"#.repeat(rows[0].len());
    let mut xml = format!("<a:tblGrid>{columns}</a:tblGrid>");
    for row in rows {
        xml += r#"<a:tr h="370000">"#;
        for (attributes, text) in *row {
            xml += &format!(
                "<a:tc {attributes}><a:txBody><a:bodyPr/>{}</a:txBody></a:tc>",
                paragraph("", text)
            );
        }
        xml += "</a:tr>";
    }
    let graphic = format!(
        r#"<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl>{xml}</a:tbl></a:graphicData></a:graphic>"#
    );
    graphic_frame(frame, &graphic)
}

pub fn varied() -> Vec<u8> {
    let bullets = paragraph("", "매출은 3,500만 원이다.")
        + &paragraph(
            r#"<a:pPr lvl="1"><a:buAutoNum type="arabicPeriod"/></a:pPr>"#,
            "Exports doubled",
        );
    let card = [
        text_box([0, 0, 10, 5], "$4.2M"),
        text_box([0, 5, 10, 5], "Revenue"),
    ];
    let summary = Slide {
        notes: Some("Mention the audit."),
        ..Slide::of(&[
            group([5, 45, 40, 20], [0, 0, 10, 10], &card),
            body(&bullets),
            title("Results"),
        ])
    };
    let hidden = Slide {
        is_hidden: true,
        ..Slide::of(&[title("Draft")])
    };
    let sales = table(
        [5, 15, 50, 20],
        &[
            &[("", "Region"), ("", "Quarter"), ("", "Sales")],
            &[(r#"rowSpan="2""#, "North"), ("", "Q1"), ("", "500")],
            &[(r#"vMerge="1""#, ""), ("", "Q2"), ("", "700")],
            &[
                (r#"gridSpan="2""#, "Total"),
                (r#"hMerge="1""#, ""),
                ("", "1,200"),
            ],
        ],
    );
    let details = Slide {
        chart: Some(ooxml::bar_chart()),
        smart_art: Some(ooxml::smart_art()),
        ..Slide::of(&[
            title("Sales"),
            sales,
            graphic_frame([5, 40, 40, 30], ooxml::CHART_GRAPHIC),
            graphic_frame([55, 40, 40, 30], ooxml::SMART_ART_GRAPHIC),
        ])
    };
    presentation(&[summary, hidden, details], "")
}
