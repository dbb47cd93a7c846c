// Brings a region up to date without disturbing the reader.
import { fieldsIn, isEdited } from "./fields.js";

/** @param {Node} node */
function isReplaceable(node) {
  return !(node instanceof Element && node.hasAttribute("data-keep"));
}

/**
 * @param {Element} current
 * @param {Element} next
 */
export function morph(current, next) {
  /** @type {Set<Element>} */
  const edited = new Set(fieldsIn(current).filter(isEdited));
  Idiomorph.morph(current, next, {
    callbacks: {
      beforeNodeMorphed: isReplaceable,
      beforeNodeRemoved: isReplaceable,
      beforeAttributeUpdated(name, element) {
        switch (name) {
          case "open":
            return false;
          case "disabled":
          case "data-busy":
            return !element.hasAttribute("data-busy");
          case "value":
          case "checked":
            return !edited.has(element);
          case "selected":
            return !edited.has(element.closest("select") ?? element);
          default:
            return true;
        }
      },
    },
  });
  htmx.process(current);
}
