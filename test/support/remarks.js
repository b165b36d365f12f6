export const textsOf = (remarks) => remarks.map(({ text }) => text);
