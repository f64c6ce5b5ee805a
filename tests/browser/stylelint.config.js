export default {
  extends: "stylelint-config-recommended",
  rules: {
    // Only a matter of order: the more specific selector wins wherever it stands. The sheets
    // are grouped by component, and the rule also compares selectors of unrelated ones.
    "no-descending-specificity": null,
  },
};
