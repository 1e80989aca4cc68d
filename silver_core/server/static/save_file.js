/** Downloads a text that the server has just made. Streamlit may call this again for the same element. */
export default function ({ data, parentElement }) {
  if (parentElement.saved) return;
  parentElement.saved = true;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([data.text], { type: "application/octet-stream" }));
  link.download = data.name;
  link.click();
}
