import { createRoot } from "react-dom/client";
import { App } from "./app/app.tsx";
import { watchAddressForToken } from "./data/token.ts";
import "./styles.css";

watchAddressForToken();
createRoot(document.getElementById("root")!).render(<App />);
