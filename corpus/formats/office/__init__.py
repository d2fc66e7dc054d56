"""The files that institutions publish: HWP, HWPX, DOCX, PDF and XLSX."""
