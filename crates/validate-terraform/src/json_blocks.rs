//! Tells the nested blocks of a `.tf.json` body from its arguments, which only a schema can do.

use hardpan_readers::terraform::nested_block_type;
use hardpan_schemas::providers::{Field, TypeSchema};
use hardpan_syntax::Span;
use hardpan_syntax::hcl::{Attribute, Block, Body, Expr, ExprKind};

/// The body as the native syntax would have it.
pub fn with_blocks(body: &Body, schema: &TypeSchema, fields: &[Field]) -> Body {
    let fields_of = |name: &str| {
        let field = Field::find(fields, name).filter(|field| field.block.is_some());
        schema.fields_in(field?)
    };

    let mut converted = Body::default();
    for argument in &body.attributes {
        let objects = match &argument.value.kind {
            ExprKind::Tuple(items) => items.as_slice(),
            _ => std::slice::from_ref(&argument.value),
        };
        let field = Field::find(fields, &argument.name);
        let takes_blocks = field.is_some_and(|field| {
            field
                .kind
                .as_ref()
                .is_some_and(|kind| kind.members_as_block().is_some())
        });

        match fields_of(&argument.name) {
            Some(inner_fields) => {
                for inner in objects.iter().filter_map(as_body) {
                    converted.blocks.push(Block {
                        kind: argument.name.clone(),
                        labels: Vec::new(),
                        body: with_blocks(&inner, schema, inner_fields),
                        span: argument.span,
                    });
                }
            }
            // One object is a block, and a list is the argument's value.
            None if takes_blocks && let Some(inner) = as_body(&argument.value) => {
                converted.blocks.push(Block {
                    kind: argument.name.clone(),
                    labels: Vec::new(),
                    body: inner,
                    span: argument.span,
                })
            }
            None => converted.attributes.push(argument.clone()),
        }
    }

    for block in &body.blocks {
        let mut block = block.clone();
        if let Some(inner_fields) = fields_of(nested_block_type(&block)) {
            if block.kind == "dynamic" {
                for content in &mut block.body.blocks {
                    content.body = with_blocks(&content.body, schema, inner_fields);
                }
            } else {
                block.body = with_blocks(&block.body, schema, inner_fields);
            }
        }
        converted.blocks.push(block);
    }
    converted
}

fn as_body(object: &Expr) -> Option<Body> {
    let ExprKind::Object(items) = &object.kind else {
        return None;
    };

    let mut body = Body::default();
    for (key, value) in items {
        body.attributes.push(Attribute {
            name: key.as_str()?.into(),
            value: value.clone(),
            span: Span {
                start: key.span.start,
                end: value.span.end,
            },
        });
    }
    Some(body)
}
