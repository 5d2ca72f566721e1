#include "engine/document.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

namespace fascicle {
namespace {

constexpr int kMaxDepth = 32;
constexpr std::size_t kMaxExpandedBytes = 64 << 20;

class Converter {
 public:
  explicit Converter(std::shared_ptr<const std::string> file) : file_(std::move(file)) {}

  Node convert(const YAML::Node& yaml, int depth) {
    Node node;
    node.place = {file_, yaml.Mark().line + 1};
    if (depth > kMaxDepth) node.place.fail("nested more than {} levels deep", kMaxDepth);
    expanded_bytes_ += sizeof(Node) + (yaml.IsScalar() ? yaml.Scalar().size() : 0);
    if (expanded_bytes_ > kMaxExpandedBytes) node.place.fail("aliases expand to more than 64M; repeat less");
    if (yaml.IsScalar()) {
      node.kind = Node::Kind::kScalar;
      node.scalar = yaml.Scalar();
      if (node.scalar.find('\0') != std::string::npos) node.place.fail("text cannot hold a zero byte");
    } else if (yaml.IsSequence()) {
      node.kind = Node::Kind::kList;
      for (const YAML::Node& item : yaml) node.children.push_back(convert(item, depth + 1));
    } else if (yaml.IsMap()) {
      node.kind = Node::Kind::kMap;
      convert_entries(yaml, depth, node);
    }
    return node;
  }

 private:
  void convert_entries(const YAML::Node& yaml, int depth, Node& map) {
    std::set<std::string> keys;
    std::vector<Node> merged;
    for (const auto& entry : yaml) {
      const Node key = convert(entry.first, depth + 1);
      if (key.kind != Node::Kind::kScalar)
        key.place.fail("a key must be a word; put quotes around text with {{ or [");
      Node child = convert(entry.second, depth + 1);
      child.key = key.scalar;
      child.place = key.place;
      if (child.key == "<<") {
        const std::vector<Node> maps = child.kind == Node::Kind::kList ? child.children : std::vector{child};
        for (const Node& base : maps)
          merged.insert(merged.end(), base.entries().begin(), base.entries().end());
      } else if (keys.insert(child.key).second) {
        map.children.push_back(std::move(child));
      } else {
        key.place.fail("'{}' is given twice (first on line {}); keep one", child.key,
                       map.find(child.key)->place.line);
      }
    }
    for (Node& child : merged) {
      if (keys.insert(child.key).second) map.children.push_back(std::move(child));
    }
  }

  std::shared_ptr<const std::string> file_;
  std::size_t expanded_bytes_ = 0;
};

std::string subject_of(const Node& node) { return node.key.empty() ? "this" : "'" + node.key + "'"; }

// YAML forbids them, but the parser takes some for text and reports others far from their line.
void refuse_tab_indents(const std::string& text, const std::shared_ptr<const std::string>& file) {
  if (trim(text).starts_with('{')) return;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    if (line.starts_with('\t') && !trim(line).empty() && !trim(line).starts_with('#')) {
      Place{file, number}.fail("this line is indented with a tab; YAML needs spaces");
    }
  }
}

}  // namespace

std::string Place::text() const { return line > 0 ? fmt::format("{}:{}", *file, line) : *file; }

const Node* Node::find(std::string_view child_key) const {
  const std::vector<Node>& all = entries();
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Node& child) { return child.key == child_key; });
  return found == all.end() ? nullptr : &*found;
}

const std::string& Node::text() const {
  if (kind == Kind::kNull)
    place.fail("{} has no value; write one, or \"\" for empty text", subject_of(*this));
  if (kind != Kind::kScalar) {
    place.fail("{} must be a single value, not a {}; put quotes around text that starts with [ or {{",
               subject_of(*this), kind == Kind::kList ? "list" : "set of keys");
  }
  return scalar;
}

std::vector<const Node*> Node::items() const {
  if (kind == Kind::kMap) place.fail("{} must be a list, like [a, b]", subject_of(*this));
  if (kind == Kind::kScalar) return {this};
  std::vector<const Node*> all;
  all.reserve(children.size());
  for (const Node& child : children) all.push_back(&child);
  return all;
}

const std::vector<Node>& Node::entries() const {
  if (kind != Kind::kMap && kind != Kind::kNull) {
    place.fail("{} must be a set of 'key: value' entries, with a blank after each colon", subject_of(*this));
  }
  return children;
}

void Node::allow_only(const Strings& keys) const {
  for (const Node& child : entries()) {
    if (std::find(keys.begin(), keys.end(), child.key) == keys.end()) {
      child.place.fail("unknown key '{}'; {}", child.key, suggest(child.key, keys));
    }
  }
}

Node parse_document(const std::string& text, const std::string& file_name) {
  const auto file = std::make_shared<const std::string>(file_name);
  refuse_tab_indents(text, file);
  try {
    return Converter(file).convert(YAML::Load(text), 0);
  } catch (const YAML::Exception& error) {
    Place{file, error.mark.line + 1}.fail(
        "not valid YAML ({}); check the indentation, and put quotes around text that holds ': ' or starts "
        "with a quote",
        error.msg);
  }
}

Node read_document(const Path& path) { return parse_document(read_text_file(path, kMaxDocumentBytes), path); }

}  // namespace fascicle
