// The scripts' strings come from the page, which has them in its visitor's language. See templates/words.html.

const { dataset } = document.getElementById("words");

export const words = (name, values) => dataset[name].replace(/{(\w+)}/g, (whole, key) => values?.[key] ?? whole);
